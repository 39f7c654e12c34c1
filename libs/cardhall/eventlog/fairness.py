"""Commitments and signatures. docs/verifying.md specifies them to the byte."""

from hashlib import sha256

from cardhall.games.chance import framed

SEED_BYTES = 128
ENTROPY_BYTES = 32


def seed_commitment(hand_id: str, seed: bytes) -> bytes:
    return sha256(framed(b"cardhall/seed/1", hand_id.encode(), seed)).digest()


def entropy_commitment(hand_id: str, player_id: str, entropy: bytes) -> bytes:
    """It names the player, so that nobody can copy another's commitment and reveal."""
    fields = framed(b"cardhall/entropy/1", hand_id.encode(), player_id.encode(), entropy)
    return sha256(fields).digest()


def commitment_statement(hand_id: str, commitment: bytes) -> bytes:
    """What the table signs before a hand."""
    return framed(b"cardhall/commitment/1", hand_id.encode(), commitment)


def seal_statement(hand_id: str, head_hash: bytes) -> bytes:
    """What the table signs after a hand."""
    return framed(b"cardhall/seal/1", hand_id.encode(), head_hash)


def key_id(public_key: bytes) -> str:
    return sha256(public_key).hexdigest()[:16]
