# Generated from cardhall/api/wallet/v1/ledger.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.wallet.v1 import ledger_pb2 as pb
from cardhall.runtime import rpc


class LedgerHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["LedgerService"]

    @abstractmethod
    async def get_ledger_status(self, request: pb.GetLedgerStatusRequest, caller: rpc.Caller) -> pb.GetLedgerStatusResponse: ...

    @abstractmethod
    async def list_transfers(self, request: pb.ListTransfersRequest, caller: rpc.Caller) -> pb.ListTransfersResponse: ...

    @abstractmethod
    async def list_issue_rules(self, request: pb.ListIssueRulesRequest, caller: rpc.Caller) -> pb.ListIssueRulesResponse: ...

    @abstractmethod
    async def list_balances(self, request: pb.ListBalancesRequest, caller: rpc.Caller) -> pb.ListBalancesResponse: ...

    @abstractmethod
    async def list_offers(self, request: pb.ListOffersRequest, caller: rpc.Caller) -> pb.ListOffersResponse: ...

    @abstractmethod
    async def list_parked_facts(self, request: pb.ListParkedFactsRequest, caller: rpc.Caller) -> pb.ListParkedFactsResponse: ...


class LedgerClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["LedgerService"]

    async def get_ledger_status(self, request: pb.GetLedgerStatusRequest, metadata: rpc.Metadata = ()) -> pb.GetLedgerStatusResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetLedgerStatus"), request, metadata)

    async def list_transfers(self, request: pb.ListTransfersRequest, metadata: rpc.Metadata = ()) -> pb.ListTransfersResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ListTransfers"), request, metadata)

    async def list_issue_rules(self, request: pb.ListIssueRulesRequest, metadata: rpc.Metadata = ()) -> pb.ListIssueRulesResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ListIssueRules"), request, metadata)

    async def list_balances(self, request: pb.ListBalancesRequest, metadata: rpc.Metadata = ()) -> pb.ListBalancesResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ListBalances"), request, metadata)

    async def list_offers(self, request: pb.ListOffersRequest, metadata: rpc.Metadata = ()) -> pb.ListOffersResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ListOffers"), request, metadata)

    async def list_parked_facts(self, request: pb.ListParkedFactsRequest, metadata: rpc.Metadata = ()) -> pb.ListParkedFactsResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ListParkedFacts"), request, metadata)


class TransferChainHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["TransferChainService"]

    @abstractmethod
    async def extend_chain(self, request: pb.ExtendChainRequest, caller: rpc.Caller) -> pb.ExtendChainResponse: ...


class TransferChainClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["TransferChainService"]

    async def extend_chain(self, request: pb.ExtendChainRequest, metadata: rpc.Metadata = ()) -> pb.ExtendChainResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ExtendChain"), request, metadata)
