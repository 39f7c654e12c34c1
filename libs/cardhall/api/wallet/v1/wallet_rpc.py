# Generated from cardhall/api/wallet/v1/wallet.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.wallet.v1 import wallet_pb2 as pb
from cardhall.runtime import rpc


class WalletHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["WalletService"]

    @abstractmethod
    async def get_balance(self, request: pb.GetBalanceRequest, caller: rpc.Caller) -> pb.GetBalanceResponse: ...

    @abstractmethod
    async def list_history(self, request: pb.ListHistoryRequest, caller: rpc.Caller) -> pb.ListHistoryResponse: ...

    @abstractmethod
    async def claim_daily_chips(self, request: pb.ClaimDailyChipsRequest, caller: rpc.Caller) -> pb.ClaimDailyChipsResponse: ...


class WalletClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["WalletService"]

    async def get_balance(self, request: pb.GetBalanceRequest, metadata: rpc.Metadata = ()) -> pb.GetBalanceResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetBalance"), request, metadata)

    async def list_history(self, request: pb.ListHistoryRequest, metadata: rpc.Metadata = ()) -> pb.ListHistoryResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ListHistory"), request, metadata)

    async def claim_daily_chips(self, request: pb.ClaimDailyChipsRequest, metadata: rpc.Metadata = ()) -> pb.ClaimDailyChipsResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ClaimDailyChips"), request, metadata)
