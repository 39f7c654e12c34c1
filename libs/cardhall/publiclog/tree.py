"""Merkle tree hashing, as in RFC 6962, section 2.1."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

HASH_BYTES = 32
EMPTY_ROOT = sha256().digest()


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\x00" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def full_subtrees(leaves: range) -> list[range]:
    """Cuts a node's leaves into subtrees whose sizes are powers of two, the largest first."""
    subtrees, start = [], leaves.start
    while start < leaves.stop:
        width = 1 << ((leaves.stop - start).bit_length() - 1)
        subtrees.append(range(start, start + width))
        start += width
    return subtrees


def join_subtrees(hashes: Sequence[bytes]) -> bytes:
    """A node's hash, from those of its `full_subtrees`."""
    if not hashes:
        return EMPTY_ROOT
    joined = hashes[-1]
    for left in reversed(hashes[:-1]):
        joined = node_hash(left, joined)
    return joined


class TreeHasher:
    """Hashes a growing tree. It keeps only the hashes of its full subtrees, 64 at most."""

    def __init__(self, size: int = 0, subtree_hashes: Iterable[bytes] = ()) -> None:
        self.size = size
        self._subtrees = list(subtree_hashes)
        assert len(self._subtrees) == size.bit_count()

    def append(self, leaf: bytes) -> list[bytes]:
        """Returns the leaf's hash, and then that of each subtree that the leaf fills."""
        hashes, carries = [leaf_hash(leaf)], self.size
        while carries & 1:
            hashes.append(node_hash(self._subtrees.pop(), hashes[-1]))
            carries >>= 1
        self._subtrees.append(hashes[-1])
        self.size += 1
        return hashes

    def root(self) -> bytes:
        return join_subtrees(self._subtrees)


def root_of(leaves: Iterable[bytes]) -> bytes:
    hasher = TreeHasher()
    for leaf in leaves:
        hasher.append(leaf)
    return hasher.root()
