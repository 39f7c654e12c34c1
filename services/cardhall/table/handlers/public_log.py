"""PublicLogService: checkpoints, proofs and leaves, for anyone."""

from cardhall.api.table.v1 import public_log_pb2 as pb
from cardhall.api.table.v1.public_log_rpc import PublicLogHandlers
from cardhall.publiclog.checkpoints import verifier_key
from cardhall.publiclog.proofs import consistency_nodes, inclusion_nodes
from cardhall.refusals import Reason, Refused, quoted
from cardhall.runtime.db.database import Reader
from cardhall.runtime.rpc import Caller
from cardhall.table.public_log import tree_store
from cardhall.table.public_log.read_limit import ReadLimit

LEAVES_MAX = 500
_PROOF_GAP_S, _LEAVES_GAP_S = 0.002, 0.01


class PublicLogService(PublicLogHandlers):
    """It needs only a database, which may be read-only.

    No call needs a snapshot: each reads the head first, and what that covers never changes.
    """

    def __init__(self, db: Reader, *, paced: bool = True) -> None:
        """Reads are paced for the sake of live tables, so an offline reader's need not be."""
        self._db = db
        self._proofs = ReadLimit(_PROOF_GAP_S if paced else 0)
        self._leaves = ReadLimit(_LEAVES_GAP_S if paced else 0)
        self._has_log = False

    async def get_checkpoint(
        self, request: pb.GetCheckpointRequest, caller: Caller
    ) -> pb.GetCheckpointResponse:
        async with self._proofs.turn():
            head = await self._signed_head()
        key = verifier_key(head.checkpoint.origin, head.public_key)
        return pb.GetCheckpointResponse(checkpoint=head.note, verifier_key=key)

    async def get_inclusion_proof(
        self, request: pb.GetInclusionProofRequest, caller: Caller
    ) -> pb.GetInclusionProofResponse:
        if not request.WhichOneof("leaf"):
            raise Refused(Reason.REASON_INVALID_REQUEST, "Give a hand's id or a leaf's index.")
        _require_not_negative(index=request.index, tree_size=request.tree_size)
        async with self._proofs.turn():
            head = await self._signed_head()
            size = _reached(head, request.tree_size or head.checkpoint.size)
            index = await self._index_of(request, head, size)
            (leaf,) = await tree_store.read_leaves(self._db, head, index, 1)
            hashes = await tree_store.node_hashes(self._db, head, inclusion_nodes(index, size))
        return pb.GetInclusionProofResponse(
            leaf=leaf, index=index, tree_size=size, hashes=hashes, checkpoint=head.note
        )

    async def get_consistency_proof(
        self, request: pb.GetConsistencyProofRequest, caller: Caller
    ) -> pb.GetConsistencyProofResponse:
        _require_not_negative(old_size=request.old_size, new_size=request.new_size)
        if 0 < request.new_size < request.old_size:
            raise Refused(Reason.REASON_INVALID_REQUEST, "old_size cannot be above new_size.")
        async with self._proofs.turn():
            head = await self._signed_head()
            size = _reached(head, request.new_size or head.checkpoint.size)
            nodes = consistency_nodes(_reached(head, request.old_size), size)
            hashes = await tree_store.node_hashes(self._db, head, nodes)
        return pb.GetConsistencyProofResponse(new_size=size, hashes=hashes, checkpoint=head.note)

    async def list_leaves(
        self, request: pb.ListLeavesRequest, caller: Caller
    ) -> pb.ListLeavesResponse:
        _require_not_negative(start=request.start, count=request.count)
        count = min(request.count or LEAVES_MAX, LEAVES_MAX)
        async with self._leaves.turn():
            head = await self._head()  # so that a restore can be audited before its first start
            leaves = await tree_store.read_leaves(self._db, head, request.start, count)
        return pb.ListLeavesResponse(leaves=leaves, checkpoint=head.note)

    async def _head(self) -> tree_store.Head:
        self._has_log = self._has_log or await tree_store.has_public_log(self._db)
        if not self._has_log:
            message = "This data is older than the public log. It gets one when it is upgraded."
            raise Refused(Reason.REASON_NOT_FOUND, message)
        return await tree_store.read_head(self._db)

    async def _signed_head(self) -> tree_store.Head:
        head = await self._head()
        if not head.note:
            message = "There is no checkpoint yet. The table service signs one as it starts."
            raise Refused(Reason.REASON_UNAVAILABLE, message)
        return head

    async def _index_of(
        self, request: pb.GetInclusionProofRequest, head: tree_store.Head, size: int
    ) -> int:
        if request.HasField("index"):
            if request.index < size:
                return request.index
            message = f"A log of {size:,} leaves has no leaf {request.index:,}. They count from 0."
        else:
            index = await tree_store.index_of_hand(self._db, head, request.hand_id)
            if index is not None and index < size:
                return index
            message = (
                f"The hand {quoted(request.hand_id)} is not among the log's first {size:,} leaves. "
                "Check the id, or ask again a few seconds after its seal."
            )
        raise Refused(Reason.REASON_NOT_FOUND, message)


def _require_not_negative(**fields: int) -> None:
    for name, value in fields.items():
        if value < 0:
            raise Refused(Reason.REASON_INVALID_REQUEST, f"{name} cannot be negative.")


def _reached(head: tree_store.Head, size: int) -> int:
    if size > head.checkpoint.size:
        message = f"The log has {head.checkpoint.size:,} leaves, not {size:,}."
        raise Refused(Reason.REASON_NOT_FOUND, message)
    return size
