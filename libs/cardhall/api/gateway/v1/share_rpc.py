# Generated from cardhall/api/gateway/v1/share.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.gateway.v1 import share_pb2 as pb
from cardhall.runtime import rpc


class ShareHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["ShareService"]

    @abstractmethod
    async def create_share(self, request: pb.CreateShareRequest, caller: rpc.Caller) -> pb.CreateShareResponse: ...

    @abstractmethod
    async def list_shares(self, request: pb.ListSharesRequest, caller: rpc.Caller) -> pb.ListSharesResponse: ...

    @abstractmethod
    async def revoke_share(self, request: pb.RevokeShareRequest, caller: rpc.Caller) -> pb.RevokeShareResponse: ...

    @abstractmethod
    async def open_share(self, request: pb.OpenShareRequest, caller: rpc.Caller) -> pb.OpenShareResponse: ...


class ShareClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["ShareService"]

    async def create_share(self, request: pb.CreateShareRequest, metadata: rpc.Metadata = ()) -> pb.CreateShareResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "CreateShare"), request, metadata)

    async def list_shares(self, request: pb.ListSharesRequest, metadata: rpc.Metadata = ()) -> pb.ListSharesResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ListShares"), request, metadata)

    async def revoke_share(self, request: pb.RevokeShareRequest, metadata: rpc.Metadata = ()) -> pb.RevokeShareResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "RevokeShare"), request, metadata)

    async def open_share(self, request: pb.OpenShareRequest, metadata: rpc.Metadata = ()) -> pb.OpenShareResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "OpenShare"), request, metadata)
