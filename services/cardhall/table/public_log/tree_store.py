"""The public log in the database: its leaves, its head, and the hashes of its full subtrees.

Hashes are numbered in post-order, so they are added at the end and a proof reads a few dozen. Once
a tile of 16 leaves is full, the 30 hashes within it are dropped, and computed again for a proof.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cardhall.publiclog.checkpoints import Checkpoint, origin_of
from cardhall.publiclog.leaves import HandLeaf, Leaf, LedgerLeaf, RestoreLeaf
from cardhall.publiclog.transfer_chain import CHAIN_START
from cardhall.publiclog.tree import EMPTY_ROOT, TreeHasher, full_subtrees, join_subtrees, root_of
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.bulk_reads import rows_among
from cardhall.runtime.db.database import Reader, Transaction
from cardhall.table.schema import PUBLIC_LOG_VERSION, SCHEMA
from cardhall.table.storage.record_reader import as_bytes

_TILE_LEAVES = 16
_REBUILD_LEAVES_AT_ONCE = 5_000


class Head(NamedTuple):
    """The log's newest state."""

    checkpoint: Checkpoint
    #: A leaf's stored position is its index less this, since a restore puts a leaf before all.
    restores: int
    #: The newest ledger leaf.
    ledger: LedgerLeaf
    #: Empty until the checkpoint is signed.
    note: str
    public_key: bytes
    key_created_ms: int


async def has_public_log(db: Reader) -> bool:
    """Data of the first release has none until it is upgraded."""
    version = await db.fetch_value("SELECT version FROM schemas WHERE name = $1", SCHEMA.name)
    return bool(version >= PUBLIC_LOG_VERSION)


async def read_head(db: Reader) -> Head:
    row = await db.fetch_one("SELECT * FROM public_log_head CROSS JOIN log_identity")
    if row is None:
        raise _damaged("it has no head")
    return Head(
        Checkpoint(origin_of(row["id"]), row["size"], row["root"] or EMPTY_ROOT),
        row["restores"],
        LedgerLeaf(row["last_transfer"], row["chain_hash"] or CHAIN_START),
        row["note"],
        as_bytes(row["public_key"]),
        row["key_created_ms"],
    )


async def write_head(tx: Transaction, head: Head) -> None:
    await tx.execute(
        "UPDATE public_log_head SET size = $1, root = $2, restores = $3, last_transfer = $4,"
        " chain_hash = $5, note = $6, public_key = $7, key_created_ms = $8",
        *(head.checkpoint.size, head.checkpoint.root, head.restores, *head.ledger),
        *(head.note, head.public_key, head.key_created_ms),
    )


async def read_leaves(db: Reader, head: Head, start: int, count: int) -> list[bytes]:
    count = min(count, head.checkpoint.size - start)
    if count <= 0:
        return []
    rows = await db.fetch(
        "SELECT leaf FROM public_log_leaves WHERE position BETWEEN $1 AND $2 ORDER BY position",
        start - head.restores,
        start - head.restores + count - 1,
    )
    if len(rows) < count:
        raise _damaged("a leaf is missing")
    return [as_bytes(leaf) for (leaf,) in rows]


async def index_of_hand(db: Reader, head: Head, hand_id: str) -> int | None:
    position = await db.fetch_value(
        "SELECT position FROM public_log_leaves WHERE hand_id = $1", hand_id
    )
    return None if position is None else int(position) + head.restores


async def node_hashes(db: Reader, head: Head, nodes: Sequence[range]) -> list[bytes]:
    """The hash of each node, which is named by the range of its leaves."""
    whole = range(head.checkpoint.size)
    parts = [full_subtrees(node) for node in (whole, *nodes)]
    subtrees = {subtree for each in parts for subtree in each}
    # Also in the last tile, which may fill and lose its hashes at any moment.
    small = {each for each in subtrees if len(each) < _TILE_LEAVES}
    tiles = sorted({_tile_of(each) for each in small}, key=lambda tile: tile.start)
    full_tiles = {tile for tile in tiles if tile.stop <= whole.stop}
    hashes = await _stored_hashes(db, (subtrees - small) | full_tiles)
    for tile in tiles:
        leaves = await read_leaves(db, head, tile.start, _TILE_LEAVES)
        if tile in full_tiles and root_of(leaves) != hashes[tile]:
            raise _damaged("some leaves do not give their hash")
        for each in small:
            if each.start in tile:
                hashes[each] = root_of(leaves[each.start - tile.start : each.stop - tile.start])
    root, *found = [join_subtrees([hashes[subtree] for subtree in each]) for each in parts]
    if root != head.checkpoint.root:  # a wrong proof would look like a fork
        raise _damaged("its tree's hashes do not give its checkpoint")
    return found


def _tile_of(subtree: range) -> range:
    start = subtree.start - subtree.start % _TILE_LEAVES
    return range(start, start + _TILE_LEAVES)


async def _stored_hashes(db: Reader, subtrees: Iterable[range]) -> dict[range, bytes]:
    wanted = {_position_of(subtree): subtree for subtree in subtrees}
    select = "SELECT position, hash FROM public_log_hashes WHERE position"
    rows = await rows_among(db, select, sorted(wanted))
    if len(rows) < len(wanted):
        raise _damaged("a hash of its tree is missing")
    return {wanted[position]: as_bytes(value) for position, value in rows}


async def append_leaves(tx: Transaction, head: Head, leaves: Sequence[Leaf]) -> Head:
    """Returns the head after them, for the caller to sign and write."""
    size = head.checkpoint.size
    subtrees = full_subtrees(range(size))
    stored = await _stored_hashes(tx, subtrees)
    hasher = TreeHasher(size, [stored[subtree] for subtree in subtrees])
    if hasher.root() != head.checkpoint.root:  # going on would sign a fork
        raise _damaged("its tree's hashes do not give its checkpoint")
    encoded = [leaf.encode() for leaf in leaves]
    hand_ids = [leaf.hand_id if isinstance(leaf, HandLeaf) else None for leaf in leaves]
    positions = range(size - head.restores, size - head.restores + len(leaves))
    await tx.execute_many(
        "INSERT INTO public_log_leaves VALUES ($1, $2, $3)",
        list(zip(positions, hand_ids, encoded, strict=True)),
    )
    await _append_hashes(tx, hasher, encoded)
    ledger = next((leaf for leaf in reversed(leaves) if isinstance(leaf, LedgerLeaf)), head.ledger)
    checkpoint = Checkpoint(head.checkpoint.origin, hasher.size, hasher.root())
    return head._replace(checkpoint=checkpoint, ledger=ledger, note="")


async def rebuild_hashes(tx: Transaction) -> None:
    """Computes the tree's hashes from its leaves again. They must give the newest checkpoint."""
    head = await read_head(tx)
    if await _hash_all(tx, head) != head.checkpoint.root:
        raise _damaged("its leaves do not give its checkpoint")


async def fork_for_restore(tx: Transaction) -> None:
    """Puts a leaf that names the checkpoint before all others. The log's id must change next."""
    old = await read_head(tx)
    checkpoint = old.checkpoint._replace(size=old.checkpoint.size + 1)
    head = old._replace(checkpoint=checkpoint, restores=old.restores + 1, note="")
    await tx.execute(
        "INSERT INTO public_log_leaves VALUES ($1, NULL, $2)",
        -head.restores,
        RestoreLeaf(old.checkpoint).encode(),
    )
    root = await _hash_all(tx, head)
    await write_head(tx, head._replace(checkpoint=checkpoint._replace(root=root)))


async def _hash_all(tx: Transaction, head: Head) -> bytes:
    await tx.execute("DELETE FROM public_log_hashes")
    hasher = TreeHasher()
    while leaves := await read_leaves(tx, head, hasher.size, _REBUILD_LEAVES_AT_ONCE):
        await _append_hashes(tx, hasher, leaves)
    return hasher.root()


async def _append_hashes(tx: Transaction, hasher: TreeHasher, leaves: list[bytes]) -> None:
    first, first_tile = _hashes_in_tree(hasher.size), hasher.size // _TILE_LEAVES
    hashes = [each for leaf in leaves for each in hasher.append(leaf)]
    filled = [_positions_within(tile) for tile in range(first_tile, hasher.size // _TILE_LEAVES)]
    dropped = set[int]().union(*filled)
    await tx.execute_many(
        "INSERT INTO public_log_hashes VALUES ($1, $2)",
        [row for row in enumerate(hashes, first) if row[0] not in dropped],
    )
    if filled:  # only the first tile can have been begun earlier
        sql = "DELETE FROM public_log_hashes WHERE position >= $1 AND position < $2"
        await tx.execute(sql, filled[0].start, filled[0].stop)


def _positions_within(tile: int) -> range:
    """Of the hashes below a tile's own."""
    start = tile * _TILE_LEAVES
    return range(_hashes_in_tree(start), _position_of(range(start, start + _TILE_LEAVES)))


def _hashes_in_tree(size: int) -> int:
    return 2 * size - size.bit_count()


def _position_of(subtree: range) -> int:
    """Its last leaf's hash comes first, and then one for each level."""
    return _hashes_in_tree(subtree.stop - 1) + len(subtree).bit_length() - 1


def _damaged(how: str) -> Refused:
    message = f"The public log is damaged: {how}. Tell the server's operator."
    return Refused(Reason.REASON_UNAVAILABLE, message)
