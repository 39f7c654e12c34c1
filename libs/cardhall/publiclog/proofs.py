"""Inclusion and consistency proofs, as in RFC 6962, sections 2.1.1 and 2.1.2.

A proof is the hashes of some nodes, the lowest first. A node is named by the range of its leaves.
"""

from collections.abc import Sequence

from cardhall.publiclog.checkpoints import Checkpoint
from cardhall.publiclog.tree import EMPTY_ROOT, HASH_BYTES, leaf_hash, node_hash


class BadProof(ValueError):
    """A proof that does not show what it should. The message says what."""


def inclusion_nodes(index: int, size: int) -> list[range]:
    """The siblings of the nodes on the way from a leaf to the root."""
    assert 0 <= index < size
    siblings, node = [], range(size)
    while len(node) > 1:
        left, right = _children(node)
        node, sibling = (left, right) if index in left else (right, left)
        siblings.append(sibling)
    return siblings[::-1]


def consistency_nodes(old_size: int, new_size: int) -> list[range]:
    """The highest node that ends where the old tree does, and the siblings on its way up.

    That node is left out if it is the old root, which the verifier has.
    """
    assert 0 <= old_size <= new_size
    if old_size == 0:
        return []
    nodes, node = [], range(new_size)
    while node.stop != old_size:
        left, right = _children(node)
        node, sibling = (left, right) if old_size <= left.stop else (right, left)
        nodes.append(sibling)
    if node.start > 0:
        nodes.append(node)
    return nodes[::-1]


def verify_inclusion(
    leaf: bytes, index: int, hashes: Sequence[bytes], checkpoint: Checkpoint
) -> None:
    """Raises BadProof unless the checkpoint's tree has this leaf at this index."""
    if not 0 <= index < checkpoint.size:
        raise BadProof(f"a log of {checkpoint.size} leaves has no leaf {index}")
    root = leaf_hash(leaf)
    for sibling, other in _paired(inclusion_nodes(index, checkpoint.size), hashes):
        root = node_hash(other, root) if sibling.start < index else node_hash(root, other)
    if root != checkpoint.root:
        raise BadProof(f"the proof does not lead from leaf {index} to the checkpoint's root")


def verify_consistency(old: Checkpoint, new: Checkpoint, hashes: Sequence[bytes]) -> None:
    """Raises BadProof unless the new tree begins with all the leaves of the old one."""
    if old.origin != new.origin:
        raise BadProof("the checkpoints are of two logs: their origins differ")
    if old.size > new.size:
        raise BadProof(f"the log has shrunk from {old.size} leaves to {new.size}")
    old_root = new_root = old.root if old.size else EMPTY_ROOT
    for node, other in _paired(consistency_nodes(old.size, new.size), hashes):
        if node.stop == old.size:
            old_root = new_root = other
        elif node.stop < old.size:
            old_root, new_root = node_hash(other, old_root), node_hash(other, new_root)
        else:
            new_root = node_hash(new_root, other)
    extends_empty_log = old.size == 0 < new.size
    if old_root != old.root or (new_root != new.root and not extends_empty_log):
        raise BadProof(f"the log of {new.size} leaves does not extend that of {old.size}")


def _children(node: range) -> tuple[range, range]:
    left_size = 1 << ((len(node) - 1).bit_length() - 1)
    return node[:left_size], node[left_size:]


def _paired(nodes: list[range], hashes: Sequence[bytes]) -> list[tuple[range, bytes]]:
    if len(hashes) != len(nodes) or any(len(each) != HASH_BYTES for each in hashes):
        raise BadProof(f"the proof must be {len(nodes)} hashes of {HASH_BYTES} bytes")
    return list(zip(nodes, hashes, strict=True))
