# Generated from cardhall/api/leaderboard/v1/rating.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.leaderboard.v1 import rating_pb2 as pb
from cardhall.runtime import rpc


class RatingHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["RatingService"]

    @abstractmethod
    async def get_ratings(self, request: pb.GetRatingsRequest, caller: rpc.Caller) -> pb.GetRatingsResponse: ...


class RatingClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["RatingService"]

    async def get_ratings(self, request: pb.GetRatingsRequest, metadata: rpc.Metadata = ()) -> pb.GetRatingsResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetRatings"), request, metadata)
