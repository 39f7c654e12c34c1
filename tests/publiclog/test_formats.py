"""The public log's leaves, tree, proofs and notes, without a server."""

from contextlib import suppress
from hashlib import sha256

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from cardhall.api.wallet.v1.ledger_pb2 import Account, Entry, Transfer
from cardhall.publiclog import leaves, proofs
from cardhall.publiclog.checkpoints import BadCheckpoint, Checkpoint, signed_note, verify_note
from cardhall.publiclog.transfer_chain import CHAIN_START, chain_hash
from cardhall.publiclog.tree import root_of

LEAVES = [b"leaf %d" % number for number in range(20)]
OTHER = sha256(b"other").digest()
KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
PUBLIC = KEY.public_key().public_bytes_raw()


def checkpoint_at(size):
    return Checkpoint("cardhall/log_a", size, root_of(LEAVES[:size]))


def hashes_of(nodes):
    return [root_of(LEAVES[node.start : node.stop]) for node in nodes]


def altered(hashes):
    yield [*hashes, OTHER]
    for at in range(len(hashes)):
        yield [*hashes[:at], OTHER, *hashes[at + 1 :]]
        yield hashes[:at] + hashes[at + 1 :]


@pytest.mark.parametrize("size", range(1, len(LEAVES)))
def test_only_the_true_inclusion_proof_verifies(size):
    for index in range(size):
        hashes, leaf = hashes_of(proofs.inclusion_nodes(index, size)), LEAVES[index]
        proofs.verify_inclusion(leaf, index, hashes, checkpoint_at(size))
        wrong = [(leaf, index, each) for each in altered(hashes)]
        wrong += [(b"other", index, hashes), (leaf, index + 1, hashes), (leaf, index - 1, hashes)]
        for arguments in wrong:
            with pytest.raises(proofs.BadProof):
                proofs.verify_inclusion(*arguments, checkpoint_at(size))


@pytest.mark.parametrize("size", range(len(LEAVES)))
def test_only_the_true_consistency_proof_verifies(size):
    for old_size in range(size + 1):
        old, new = checkpoint_at(old_size), checkpoint_at(size)
        hashes = hashes_of(proofs.consistency_nodes(old_size, size))
        proofs.verify_consistency(old, new, hashes)
        wrong = [(old, new, each) for each in altered(hashes)]
        wrong += [(old._replace(root=OTHER), new, hashes), (old._replace(origin="b"), new, hashes)]
        if old_size or not size:
            wrong.append((old, new._replace(root=OTHER), hashes))
        if old_size < size:
            wrong.append((new, old, hashes))
        for arguments in wrong:
            with pytest.raises(proofs.BadProof):
                proofs.verify_consistency(*arguments)


def test_a_hands_leaf_has_the_documented_bytes():
    expected = b"\0\0\0\x14cardhall/leaf/hand/1\0\0\0\x03h_a\0\0\0\x20" + OTHER
    assert leaves.HandLeaf.of("h_a", b"other").encode() == expected


@pytest.mark.parametrize(
    "leaf",
    [
        leaves.HandLeaf("h_a", OTHER),
        leaves.RecordsLeaf("t_a", 7, OTHER),
        leaves.LedgerLeaf(7, OTHER),
        leaves.RestoreLeaf(checkpoint_at(3)),
    ],
    ids=lambda leaf: type(leaf).__name__,
)
def test_a_leaf_is_parsed_only_from_its_own_bytes(leaf):
    encoded = leaf.encode()
    assert leaves.parse_leaf(encoded) == leaf
    for at in range(len(encoded)):
        with pytest.raises(leaves.BadLeaf):
            leaves.parse_leaf(encoded[:at])
        with suppress(leaves.BadLeaf):
            assert leaves.parse_leaf(encoded[:at] + b"\xff" + encoded[at + 1 :]) != leaf


def test_the_chain_covers_every_field_of_a_transfer():
    def with_each_field_set(kind):
        for field in kind.DESCRIPTOR.fields:
            if not field.message_type:
                yield kind(**{field.name: "1" if field.type == field.TYPE_STRING else 1})

    entries = [Entry(), *with_each_field_set(Entry)]
    entries += [Entry(account=account) for account in with_each_field_set(Account)]
    transfers = [Transfer(), *with_each_field_set(Transfer)]
    transfers += [Transfer(entries=[entry]) for entry in entries]
    hashes = {chain_hash(start, each) for each in transfers for start in (CHAIN_START, OTHER)}
    assert len(hashes) == 2 * len(transfers)


def test_a_note_verifies_only_unchanged_and_under_its_key():
    checkpoint = checkpoint_at(5)
    note = signed_note(checkpoint, PUBLIC, KEY.sign(checkpoint.text().encode()))
    assert verify_note(note, [OTHER, PUBLIC]) == (checkpoint, PUBLIC)
    assert verify_note(note + "— witness.example AAAAAAAA\n", [PUBLIC]) == (checkpoint, PUBLIC)
    with pytest.raises(BadCheckpoint, match="none of the trusted keys"):
        verify_note(note, [OTHER])
    for at, character in enumerate(note):
        for other in {"", "0", "A", "\n", "é", "\x1b", "\ud800"} - {character}:
            with pytest.raises(BadCheckpoint):
                verify_note(note[:at] + other + note[at + 1 :], [PUBLIC])
