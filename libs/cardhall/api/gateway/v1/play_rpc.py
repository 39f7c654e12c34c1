# Generated from cardhall/api/gateway/v1/play.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.gateway.v1 import play_pb2 as pb
from cardhall.runtime import rpc


class PlayHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["PlayService"]

    @abstractmethod
    def play(self, request: AsyncIterator[pb.PlayRequest], caller: rpc.Caller) -> AsyncGenerator[pb.PlayResponse, None]: ...

    @abstractmethod
    async def send(self, request: pb.SendRequest, caller: rpc.Caller) -> pb.SendResponse: ...

    @abstractmethod
    def watch(self, request: pb.WatchRequest, caller: rpc.Caller) -> AsyncGenerator[pb.WatchResponse, None]: ...


class PlayClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["PlayService"]

    def play(self, request: AsyncIterator[pb.PlayRequest], metadata: rpc.Metadata = ()) -> AsyncGenerator[pb.PlayResponse, None]:
        return self.channel.stream(rpc.method_of(self.descriptor, "Play"), request, metadata)

    async def send(self, request: pb.SendRequest, metadata: rpc.Metadata = ()) -> pb.SendResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "Send"), request, metadata)

    def watch(self, request: pb.WatchRequest, metadata: rpc.Metadata = ()) -> AsyncGenerator[pb.WatchResponse, None]:
        return self.channel.stream(rpc.method_of(self.descriptor, "Watch"), request, metadata)
