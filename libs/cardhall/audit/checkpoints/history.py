"""Reads a log's stored leaves, and finds a saved checkpoint among them, across restores."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from cardhall.api.table.v1.public_log_pb2 import ListLeavesRequest
from cardhall.audit.data_source import DataSource
from cardhall.audit.hands.keys import TrustedKeys
from cardhall.publiclog.checkpoints import Checkpoint, parse_note, verify_note
from cardhall.publiclog.leaves import BadLeaf, RestoreLeaf, parse_leaf
from cardhall.publiclog.tree import TreeHasher


@dataclass
class History:
    """How a log's stored leaves stand to a saved checkpoint."""

    #: The newest checkpoint. Empty between a restore and the next start.
    note: str
    #: The checkpoints that restores went back to, the latest restore first.
    restores: list[Checkpoint]
    #: Whether the saved checkpoint's own leaves were all there.
    has_saved_leaves: bool = False
    problems: list[str] = field(default_factory=list)


async def stored_leaves(source: DataSource, size: int | None) -> AsyncIterator[bytes]:
    """The first `size` leaves, or as many as there are."""
    start = 0
    while size is None or start < size:
        page = await source.public_log.list_leaves(ListLeavesRequest(start=start))
        if not page.leaves:
            return
        for leaf in page.leaves[: None if size is None else size - start]:
            yield leaf
        start += len(page.leaves)


async def signer_of(source: DataSource, note: str, pinned: TrustedKeys | None) -> bytes:
    """Raises BadCheckpoint unless a pinned key signed it or, with none, a key of the source."""
    keys = pinned or TrustedKeys.as_claimed(await source.keys())
    return verify_note(note, keys.by_id.values())[1]


async def read_history(
    source: DataSource, saved: Checkpoint, take: Callable[[bytes], None] | None = None
) -> History:
    """Hashes every stored leaf. `take` is given those that stand where the saved ones should."""
    first = await source.public_log.list_leaves(ListLeavesRequest())
    history = History(first.checkpoint, _leading_restores(first.leaves))
    newest = parse_note(history.note) if history.note else None
    # Each restore put one leaf before the leaves of the checkpoint that it names.
    trees = [_Tree(newest, 0)] if newest else []
    trees += [_Tree(named, start) for start, named in enumerate(history.restores, 1)]
    own = next((tree for tree in trees if tree.checkpoint.origin == saved.origin), None)
    if own is None or own.checkpoint.size < saved.size:
        history.problems.append(_why_absent(saved, own, newest, history.restores))
        return history
    saved_tree, index = _Tree(saved, own.start), 0
    async for leaf in stored_leaves(source, newest.size if newest else None):
        for tree in trees:
            tree.add(index, leaf)
        if saved_tree.add(index, leaf) and take:
            take(leaf)
        index += 1
    history.has_saved_leaves = saved_tree.matches()
    if not history.has_saved_leaves:
        history.problems.append(
            f"the public log was rewritten: its first {saved.size:,} leaves are not those that "
            "the checkpoint covered"
        )
        return history
    history.problems += [
        f"the public log's leaves do not give its own checkpoint of {tree.checkpoint.size:,} "
        f"leaves of {tree.checkpoint.origin}"
        for tree in trees
        if not tree.matches()
    ]
    return history


def describe_restore(named: Checkpoint) -> str:
    return f"A restore forked the history: it went back to {named.size:,} leaves of {named.origin}."


class _Tree:
    """Hashes the run of stored leaves that should give a checkpoint."""

    def __init__(self, checkpoint: Checkpoint, start: int) -> None:
        self.checkpoint = checkpoint
        self.start = start
        self._hasher = TreeHasher()

    def add(self, index: int, leaf: bytes) -> bool:
        """False if the leaf is outside the run."""
        if within := 0 <= index - self.start < self.checkpoint.size:
            self._hasher.append(leaf)
        return within

    def matches(self) -> bool:
        hasher, checkpoint = self._hasher, self.checkpoint
        return (hasher.size, hasher.root()) == (checkpoint.size, checkpoint.root)


def _leading_restores(leaves: Sequence[bytes]) -> list[Checkpoint]:
    restores = []
    with suppress(BadLeaf):
        for leaf in map(parse_leaf, leaves):
            if not isinstance(leaf, RestoreLeaf):
                break
            restores.append(leaf.checkpoint)
    return restores


def _why_absent(
    saved: Checkpoint, own: _Tree | None, newest: Checkpoint | None, restores: list[Checkpoint]
) -> str:
    if own is None:
        found = newest.origin if newest else "unsigned"
        forks = "".join(f", after a restore to {r.size:,} leaves of {r.origin}" for r in restores)
        return f"the checkpoint is of the log {saved.origin}, and this log is {found}{forks}"
    size = own.checkpoint.size
    if own.start == 0:
        return f"the public log has shrunk from the checkpoint's {saved.size:,} leaves to {size:,}"
    return (
        f"a restore forked the history: it went back to {size:,} leaves, and so undid the last "
        f"{saved.size - size:,} of the checkpoint's {saved.size:,}"
    )
