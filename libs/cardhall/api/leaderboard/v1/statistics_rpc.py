# Generated from cardhall/api/leaderboard/v1/statistics.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.leaderboard.v1 import statistics_pb2 as pb
from cardhall.runtime import rpc


class StatisticsHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["StatisticsService"]

    @abstractmethod
    async def get_statistics(self, request: pb.GetStatisticsRequest, caller: rpc.Caller) -> pb.GetStatisticsResponse: ...


class StatisticsClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["StatisticsService"]

    async def get_statistics(self, request: pb.GetStatisticsRequest, metadata: rpc.Metadata = ()) -> pb.GetStatisticsResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetStatistics"), request, metadata)
