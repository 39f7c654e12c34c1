"""Checks that a stack's data extends a saved checkpoint.

Stored leaves only give the order. They count once they hash to the checkpoint's root, and each is
then computed again from the records or transfers that it stands for.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from cardhall.audit.checkpoints.history import describe_restore, read_history, signer_of
from cardhall.audit.checkpoints.leaf_index import LeafIndex, temporary_leaf_index
from cardhall.audit.checkpoints.period import checkpoint_json
from cardhall.audit.checkpoints.recomputing import Covered, Fail, compare_ledger, compare_logs
from cardhall.audit.checkpoints.saved_files import SavedCheckpoint, read_leaves
from cardhall.audit.data_source import DataSource
from cardhall.audit.failures import Failure, Unreadable
from cardhall.audit.formats.plain_json import iso_time
from cardhall.audit.hands.keys import TrustedKeys
from cardhall.characters import printable
from cardhall.publiclog.checkpoints import BadCheckpoint, Checkpoint
from cardhall.publiclog.tree import TreeHasher
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import DatabaseUnavailable


@dataclass
class Extension:
    """How the data stands to a saved checkpoint."""

    checkpoint: Checkpoint
    #: A trusted key signed it. Otherwise it says nothing about the data.
    signed: bool = True
    extended: bool = True
    #: None if the checkpoint's leaves were not to be had, so that nothing could be compared.
    covered: Covered | None = None
    #: The checkpoints that restores went back to, the latest restore first.
    restores: list[Checkpoint] = field(default_factory=list)

    def to_json(self) -> dict[str, object]:
        return checkpoint_json(self.checkpoint) | {
            "signed": self.signed,
            "extended": self.extended,
            "restores": [checkpoint_json(each) for each in self.restores],
            **vars(self.covered or Covered()),
        }

    def lines(self) -> Iterator[str]:
        if not self.signed:
            yield "The checkpoint is rejected, so the data was not compared with it."
            return
        origin, size, _ = self.checkpoint
        name = f"checkpoint of {size:,} leaves of {printable(origin)}"
        yield f"The data {'extends' if self.extended else 'does NOT extend'} the {name}."
        yield from (printable(describe_restore(each)) for each in reversed(self.restores))
        if not (covered := self.covered):
            yield "To have each change named, give --leaves the leaves that were saved with it."
            return
        yield f"Unchanged since then: hands {covered.hands:,}, transfers {covered.transfers:,}"
        if covered.later_hands:
            since = iso_time(covered.later_since_ms)
            yield f"Hands that it does not cover: {covered.later_hands:,}, the oldest of {since}"


async def check_extension(
    source: DataSource,
    saved: SavedCheckpoint,
    fail: Fail,
    *,
    keys: TrustedKeys | None = None,
    leaves: Path | None = None,
) -> Extension:
    """`leaves` holds the checkpoint's own leaves, which serve once the stored ones are gone."""
    result = Extension(saved.checkpoint)

    def failed(failure: Failure) -> None:
        result.extended = False
        fail(failure)

    try:
        await signer_of(source, saved.note, keys)
    except BadCheckpoint as error:
        result.signed = False
        problem = f"{error}: the file was edited, is another stack's, or a key is missing"
        failed(Failure(problem, file=str(saved.path)))
        return result
    with temporary_leaf_index() as index:
        if leaves:
            _index_saved_leaves(leaves, saved.checkpoint, index)
        stored = await _check_stored_leaves(source, None if leaves else index, result, failed)
        if stored or leaves:
            result.covered = Covered()
            if index.unknown:
                failed(Failure(f"{index.unknown:,} covered leaves are of no known kind"))
            await compare_logs(source, index, result.covered, failed)
            await compare_ledger(source, index, result.covered, failed)
    return result


def _index_saved_leaves(path: Path, checkpoint: Checkpoint, index: LeafIndex) -> None:
    """The file may have more, since a running log grows between two commands."""
    hasher = TreeHasher()
    for leaf in islice(read_leaves(path), checkpoint.size):
        hasher.append(leaf)
        index.add(leaf)
    if (hasher.size, hasher.root()) != (checkpoint.size, checkpoint.root):
        raise Unreadable(
            f"{path} does not begin with the checkpoint's {checkpoint.size:,} leaves. "
            "Save the checkpoint first, and then the leaves."
        )


async def _check_stored_leaves(
    source: DataSource, index: LeafIndex | None, result: Extension, fail: Fail
) -> bool:
    """Returns whether the log still holds the checkpoint's leaves."""
    try:
        history = await read_history(source, result.checkpoint, index.add if index else None)
    except BadCheckpoint as error:
        fail(Failure(f"the public log's newest checkpoint is malformed: {error}"))
        return False
    except Refused as refused:
        of_the_log = refused.reason in (Reason.REASON_NOT_FOUND, Reason.REASON_UNAVAILABLE)
        if not of_the_log or isinstance(refused, DatabaseUnavailable):
            raise
        await source.keys()  # raises if the whole source is away, which proves nothing
        fail(Failure(f"the public log cannot be read. {refused.message}"))
        return False
    result.restores = history.restores
    for problem in history.problems:
        fail(Failure(problem))
    return history.has_saved_leaves
