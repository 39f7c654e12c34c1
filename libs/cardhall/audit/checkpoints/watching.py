"""Follows a log's checkpoints. It keeps the newest in a file, and both notes of a fork."""

import os
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from cardhall.api.table.v1.public_log_pb2 import GetCheckpointRequest, GetConsistencyProofRequest
from cardhall.audit.checkpoints.history import read_history, signer_of
from cardhall.audit.checkpoints.saved_files import SavedCheckpoint
from cardhall.audit.data_source import DataSource
from cardhall.audit.failures import Unreadable
from cardhall.audit.hands.keys import TrustedKeys
from cardhall.eventlog.fairness import key_id
from cardhall.publiclog.checkpoints import BadCheckpoint, Checkpoint, parse_note
from cardhall.publiclog.proofs import BadProof, verify_consistency
from cardhall.refusals import Reason, Refused


@dataclass
class Sighting:
    """What one look at the log found."""

    #: As served. None if it was malformed.
    checkpoint: Checkpoint | None = None
    key_id: str = ""
    #: It differs from the kept one, and has taken its place.
    advanced: bool = False
    #: The checkpoints that restores went back to since the last look, the latest restore first.
    restores: list[Checkpoint] = field(default_factory=list)
    #: Why the served checkpoint was not accepted, and the folder that holds both notes.
    problem: str = ""
    evidence: Path | None = None


async def look(source: DataSource, path: Path, keys: TrustedKeys | None = None) -> Sighting:
    """Replaces the file's checkpoint only by one that is proved to extend it."""
    kept = SavedCheckpoint.read(path) if path.exists() else None
    note = (await source.public_log.get_checkpoint(GetCheckpointRequest())).checkpoint
    seen = Sighting()
    seen.problem = await _problem_with(source, note, kept, keys, seen)
    if seen.problem:
        seen.evidence = _keep_evidence(path, kept, note)
    elif kept is None or kept.note != note:
        _write_durably(path, note)
        seen.advanced = True
    return seen


async def _problem_with(
    source: DataSource,
    note: str,
    kept: SavedCheckpoint | None,
    keys: TrustedKeys | None,
    seen: Sighting,
) -> str:
    try:
        served = seen.checkpoint = parse_note(note)
        seen.key_id = key_id(await signer_of(source, note, keys))
    except BadCheckpoint as error:
        return f"the served checkpoint is rejected: {error}"
    if kept is None or kept.checkpoint == served:
        return ""
    if served.origin == kept.checkpoint.origin:
        problem = await _inconsistency(source, kept.checkpoint, served)
    else:
        problem = await _lost_in_restore(source, kept.checkpoint, served, seen)
    if not problem:
        return ""
    try:
        await signer_of(source, kept.note, keys)
    except BadCheckpoint as error:
        return f"{problem}. {kept.path} may be edited or another stack's, since {error}"
    return f"FORK: {problem}"


async def _inconsistency(source: DataSource, old: Checkpoint, new: Checkpoint) -> str:
    hashes: list[bytes] = []
    try:
        if 0 < old.size < new.size:
            request = GetConsistencyProofRequest(old_size=old.size, new_size=new.size)
            hashes += (await source.public_log.get_consistency_proof(request)).hashes
        verify_consistency(old, new, hashes)
    except BadProof as error:
        return str(error)
    except Refused as refused:
        if refused.reason != Reason.REASON_NOT_FOUND:
            raise
        return f"the log denies having the {new.size:,} leaves that it has just signed for"
    return ""


async def _lost_in_restore(
    source: DataSource, old: Checkpoint, new: Checkpoint, seen: Sighting
) -> str:
    """No proof crosses a restore, so the leaves themselves are read."""
    try:
        history = await read_history(source, old)
        newest = parse_note(history.note)
    except BadCheckpoint as error:
        return f"the checkpoint that came with the leaves is malformed: {error}"
    origins = [each.origin for each in history.restores]
    since = origins.index(old.origin) + 1 if old.origin in origins else 0
    seen.restores = history.restores[:since]
    return "; ".join(history.problems) or await _inconsistency(source, new, newest)


def _keep_evidence(path: Path, kept: SavedCheckpoint | None, served: str) -> Path:
    """The folder is named for the pair, so that no later fork overwrites it."""
    notes = {"kept.txt": kept.note if kept else "", "served.txt": served}
    digest = sha256("".join(notes.values()).encode()).hexdigest()[:12]
    folder = path.with_name(f"{path.name}.fork-{digest}")
    for name, note in notes.items():
        if note:
            _write_durably(folder / name, note)
    return folder


def _write_durably(path: Path, note: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(note.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise Unreadable(f"cannot write {path}: {error.strerror}") from error
