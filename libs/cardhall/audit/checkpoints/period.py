"""The public log's state at both ends of a period, tied by proofs to its newest signed note."""

from base64 import b64encode
from typing import NamedTuple

from cardhall.api.table.v1 import public_log_pb2 as pb
from cardhall.api.table.v1.history_pb2 import ListHandsRequest
from cardhall.audit.data_source import DataSource
from cardhall.audit.failures import Unreadable
from cardhall.publiclog.checkpoints import BadCheckpoint, Checkpoint, parse_note
from cardhall.publiclog.proofs import BadProof, verify_consistency
from cardhall.publiclog.tree import EMPTY_ROOT, join_subtrees, leaf_hash
from cardhall.refusals import Reason, Refused


class PeriodEnd(NamedTuple):
    """The log up to the last hand that was sealed before some time."""

    checkpoint: Checkpoint
    #: The consistency proof from it to the signed checkpoint. The log keeps no older signature.
    proof: list[bytes]

    def to_json(self) -> dict[str, object]:
        proof = [b64encode(each).decode() for each in self.proof]
        return checkpoint_json(self.checkpoint) | {"proof": proof}


class PeriodCheckpoints(NamedTuple):
    """The period's hands are the hand leaves between `start` and `end`."""

    start: PeriodEnd
    end: PeriodEnd
    #: The newest checkpoint, signed. It extends both.
    note: str

    def to_json(self) -> dict[str, object]:
        return {"start": self.start.to_json(), "end": self.end.to_json(), "note": self.note}


def checkpoint_json(checkpoint: Checkpoint) -> dict[str, object]:
    return checkpoint._asdict() | {"root": b64encode(checkpoint.root).decode()}


async def period_checkpoints(
    source: DataSource, since_ms: int, until_ms: int
) -> PeriodCheckpoints | None:
    """A time of 0 leaves that end open. None if the data has no checkpoint to give."""
    try:
        note = (await source.public_log.get_checkpoint(pb.GetCheckpointRequest())).checkpoint
    except Refused as refused:
        if refused.reason in (Reason.REASON_NOT_FOUND, Reason.REASON_UNAVAILABLE):
            return None
        raise
    try:
        newest = parse_note(note)
        start = await _size_before(source, since_ms, newest) if since_ms else 0
        end = await _size_before(source, until_ms, newest) if until_ms else newest.size
        return PeriodCheckpoints(
            await _log_at(source, start, newest), await _log_at(source, end, newest), note
        )
    except (BadCheckpoint, BadProof) as error:
        raise Unreadable(f"the public log is damaged: {error}") from error


async def _size_before(source: DataSource, time_ms: int, newest: Checkpoint) -> int:
    last = await source.history.list_hands(ListHandsRequest(until_ms=time_ms, page_size=1))
    if not last.hands or not newest.size:
        return 0
    request = pb.GetInclusionProofRequest(hand_id=last.hands[0].id, tree_size=newest.size)
    try:
        return (await source.public_log.get_inclusion_proof(request)).index + 1
    except Refused as refused:
        if refused.reason != Reason.REASON_NOT_FOUND:
            raise
        return newest.size  # the log has not reached that hand


async def _log_at(source: DataSource, size: int, newest: Checkpoint) -> PeriodEnd:
    if size == 0:
        return PeriodEnd(Checkpoint(newest.origin, 0, EMPTY_ROOT), [])
    last = await source.public_log.get_inclusion_proof(
        pb.GetInclusionProofRequest(index=size - 1, tree_size=size)
    )
    # Every sibling of a tree's last leaf is on its left.
    root = join_subtrees([*reversed(last.hashes), leaf_hash(last.leaf)])
    proof = await source.public_log.get_consistency_proof(
        pb.GetConsistencyProofRequest(old_size=size, new_size=newest.size)
    )
    checkpoint = Checkpoint(newest.origin, size, root)
    verify_consistency(checkpoint, newest, proof.hashes)
    return PeriodEnd(checkpoint, list(proof.hashes))
