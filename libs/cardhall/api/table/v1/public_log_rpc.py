# Generated from cardhall/api/table/v1/public_log.proto by `make protos`. Do not edit.
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator

from cardhall.api.table.v1 import public_log_pb2 as pb
from cardhall.runtime import rpc


class PublicLogHandlers(rpc.Handlers):
    descriptor = pb.DESCRIPTOR.services_by_name["PublicLogService"]

    @abstractmethod
    async def get_checkpoint(self, request: pb.GetCheckpointRequest, caller: rpc.Caller) -> pb.GetCheckpointResponse: ...

    @abstractmethod
    async def get_inclusion_proof(self, request: pb.GetInclusionProofRequest, caller: rpc.Caller) -> pb.GetInclusionProofResponse: ...

    @abstractmethod
    async def get_consistency_proof(self, request: pb.GetConsistencyProofRequest, caller: rpc.Caller) -> pb.GetConsistencyProofResponse: ...

    @abstractmethod
    async def list_leaves(self, request: pb.ListLeavesRequest, caller: rpc.Caller) -> pb.ListLeavesResponse: ...


class PublicLogClient(rpc.Client):
    descriptor = pb.DESCRIPTOR.services_by_name["PublicLogService"]

    async def get_checkpoint(self, request: pb.GetCheckpointRequest, metadata: rpc.Metadata = ()) -> pb.GetCheckpointResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetCheckpoint"), request, metadata)

    async def get_inclusion_proof(self, request: pb.GetInclusionProofRequest, metadata: rpc.Metadata = ()) -> pb.GetInclusionProofResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetInclusionProof"), request, metadata)

    async def get_consistency_proof(self, request: pb.GetConsistencyProofRequest, metadata: rpc.Metadata = ()) -> pb.GetConsistencyProofResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "GetConsistencyProof"), request, metadata)

    async def list_leaves(self, request: pb.ListLeavesRequest, metadata: rpc.Metadata = ()) -> pb.ListLeavesResponse:
        return await self.channel.unary(rpc.method_of(self.descriptor, "ListLeaves"), request, metadata)
