# Generated from cardhall/api/wallet/v1/admin.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.wallet.v1 import admin_pb2 as pb
from cardhall.runtime import rpc


class WalletAdminHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["WalletAdminService"]

    @abstractmethod
    async def get_player_wallet(self, request: pb.GetPlayerWalletRequest, caller: rpc.Caller) -> pb.GetPlayerWalletResponse: ...

    @abstractmethod
    async def adjust_balance(self, request: pb.AdjustBalanceRequest, caller: rpc.Caller) -> pb.AdjustBalanceResponse: ...

    @abstractmethod
    async def retry_parked_facts(self, request: pb.RetryParkedFactsRequest, caller: rpc.Caller) -> pb.RetryParkedFactsResponse: ...


class WalletAdminClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["WalletAdminService"]

    async def get_player_wallet(self, request: pb.GetPlayerWalletRequest, metadata: rpc.Metadata = ()) -> pb.GetPlayerWalletResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetPlayerWallet"), request, metadata)

    async def adjust_balance(self, request: pb.AdjustBalanceRequest, metadata: rpc.Metadata = ()) -> pb.AdjustBalanceResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "AdjustBalance"), request, metadata)

    async def retry_parked_facts(self, request: pb.RetryParkedFactsRequest, metadata: rpc.Metadata = ()) -> pb.RetryParkedFactsResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "RetryParkedFacts"), request, metadata)
