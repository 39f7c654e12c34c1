"""A hand's inclusion proof, as a c2sp.org/tlog-proof file beside the hand's own.

It cannot go inside: version 1 of the hand's file fails on any further key.
"""

import re
from base64 import b64decode, b64encode
from pathlib import Path
from typing import NamedTuple

from cardhall.api.table.v1.history_pb2 import HandRecord
from cardhall.api.table.v1.public_log_pb2 import GetCheckpointRequest, GetInclusionProofRequest
from cardhall.audit.checkpoints.history import signer_of
from cardhall.audit.checkpoints.saved_files import SavedCheckpoint, note_of, read_lines
from cardhall.audit.data_source import DataSource
from cardhall.audit.failures import Failure, Unreadable
from cardhall.audit.hands.keys import TrustedKeys
from cardhall.audit.hands.report import VerificationReport
from cardhall.publiclog.checkpoints import BadCheckpoint, Checkpoint, parse_note, verify_note
from cardhall.publiclog.leaves import HandLeaf
from cardhall.publiclog.proofs import BadProof, verify_inclusion
from cardhall.refusals import Reason, Refused

PROOF_SUFFIX = ".tlog-proof"
_HEADER = "c2sp.org/tlog-proof@v1"
_PROOF = re.compile(
    rf"{re.escape(_HEADER)}\n(?:extra (\S+)\n)?index (\d{{1,19}})\n((?:\S{{43}}=\n)*)(.*)", re.S
)


class HandProof(NamedTuple):
    """Shows that a signed checkpoint covers a hand."""

    leaf_index: int
    hashes: list[bytes]
    note: str
    #: The note's key, in the `extra` line. After a rotation the hand's file does not have it.
    claimed_key: bytes

    @classmethod
    def read(cls, path: Path) -> "HandProof":
        try:
            if parts := _PROOF.fullmatch("\n".join(read_lines(path))):
                hashes = [b64decode(each, validate=True) for each in parts[3].split()]
                parse_note(note := note_of(parts[4].split("\n")))
                return cls(int(parts[2]), hashes, note, b64decode(parts[1] or "", validate=True))
        except ValueError:
            pass
        raise Unreadable(f"{path} is no inclusion proof, or is cut off. Export the hand again.")

    def text(self) -> str:
        extra, *hashes = (b64encode(each).decode() for each in (self.claimed_key, *self.hashes))
        return "\n".join(
            [_HEADER, f"extra {extra}", f"index {self.leaf_index}", *hashes, "", self.note]
        )

    def verify(self, hand: HandRecord, keys: TrustedKeys | None) -> Checkpoint:
        """Raises BadCheckpoint or BadProof."""
        claimed = [self.claimed_key, *(key.public_key for key in hand.keys)]
        checkpoint, _ = verify_note(self.note, keys.by_id.values() if keys else claimed)
        leaf = HandLeaf.of(hand.hand_id, hand.records[-1] if hand.records else b"")
        verify_inclusion(leaf.encode(), self.leaf_index, self.hashes, checkpoint)
        return checkpoint


class ProofWriter(NamedTuple):
    """Fetches and saves hands' proofs, all for one checkpoint."""

    source: DataSource
    note: str
    key: bytes

    @classmethod
    async def open(cls, source: DataSource, saved: SavedCheckpoint | None) -> "ProofWriter":
        """For the newest checkpoint, unless one is given."""
        newest = (await source.public_log.get_checkpoint(GetCheckpointRequest())).checkpoint
        note = saved.note if saved else newest
        try:
            wanted, log = parse_note(note), parse_note(newest)
            if wanted.origin != log.origin or wanted.size > log.size:
                raise BadCheckpoint("it is not of this log. `audit verify --checkpoint` says more")
            return cls(source, note, await signer_of(source, note, None))
        except BadCheckpoint as error:
            raise Unreadable(f"there are no proofs for the checkpoint: {error}") from error

    async def write_beside(self, hand_file: Path, hand: HandRecord) -> bool:
        """False if the checkpoint does not cover the hand. A false proof is kept as evidence."""
        if not (size := parse_note(self.note).size):
            return False
        request = GetInclusionProofRequest(hand_id=hand.hand_id, tree_size=size)
        try:
            answer = await self.source.public_log.get_inclusion_proof(request)
        except Refused as refused:
            if refused.reason != Reason.REASON_NOT_FOUND:
                raise
            return False
        draft = hand_file.with_name(".proof.part")
        proof = HandProof(answer.index, list(answer.hashes), self.note, self.key)
        draft.write_bytes(proof.text().encode())
        draft.replace(proof_path(hand_file))
        return True


def proof_path(hand_file: Path) -> Path:
    return hand_file.with_suffix(PROOF_SUFFIX)


def check_proof_beside(
    hand_file: Path,
    hand: HandRecord,
    keys: TrustedKeys | None,
    required: Checkpoint | None,
    report: VerificationReport,
) -> None:
    """Adds to the report of this one hand. It may have no proof, unless one is required."""
    path, problem = proof_path(hand_file), ""
    try:
        if path.exists():
            proved = HandProof.read(path).verify(hand, keys)
            if required and proved != required:
                problem = "the hand's inclusion proof is for another checkpoint"
            else:
                report.proofs += 1
        elif required:
            problem = "the hand has no inclusion proof"
        if problem:
            problem += ". `audit export --checkpoint` gives one for yours"
    except (BadCheckpoint, BadProof) as error:
        problem = f"the hand's inclusion proof is false: {error}"
    except Unreadable as cause:
        report.verified = 0
        report.cannot_read(cause)
    if problem:
        report.verified = 0
        report.fail(Failure(problem, hand.hand_id, file=str(path)))
