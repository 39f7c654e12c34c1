# Generated from cardhall/api/gateway/v1/player.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.gateway.v1 import player_pb2 as pb
from cardhall.runtime import rpc


class PlayerHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["PlayerService"]

    @abstractmethod
    async def get_players(self, request: pb.GetPlayersRequest, caller: rpc.Caller) -> pb.GetPlayersResponse: ...

    @abstractmethod
    async def find_players(self, request: pb.FindPlayersRequest, caller: rpc.Caller) -> pb.FindPlayersResponse: ...


class PlayerClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["PlayerService"]

    async def get_players(self, request: pb.GetPlayersRequest, metadata: rpc.Metadata = ()) -> pb.GetPlayersResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetPlayers"), request, metadata)

    async def find_players(self, request: pb.FindPlayersRequest, metadata: rpc.Metadata = ()) -> pb.FindPlayersResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "FindPlayers"), request, metadata)
