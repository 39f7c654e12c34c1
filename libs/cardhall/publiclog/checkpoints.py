"""Checkpoints (c2sp.org/tlog-checkpoint) in signed notes (c2sp.org/signed-note), with Ed25519."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from cardhall.publiclog.tree import HASH_BYTES

NOTE_CHARACTERS_MAX = 64 << 10
_SIZE_MAX = 2**63 - 1
_ED25519 = b"\x01"
_KEY_HASH_BYTES = 4
_NAME = r"[^\s+\x00-\x1f\x7f-\x9f\ud800-\udfff]+"
_TEXT = re.compile(rf"({_NAME})\n(0|[1-9][0-9]{{0,18}})\n(\S+)\n")
_SIGNATURE_LINE = re.compile(rf"— ({_NAME}) (\S+)")


class BadCheckpoint(ValueError):
    """A note that is malformed, or that no trusted key has signed. The message says which."""


class Checkpoint(NamedTuple):
    """A log's name, its number of leaves and its tree's root hash."""

    origin: str
    size: int
    root: bytes

    def text(self) -> str:
        """What is signed."""
        return f"{self.origin}\n{self.size}\n{b64encode(self.root).decode()}\n"

    @classmethod
    def from_text(cls, text: str) -> "Checkpoint":
        lines = _TEXT.fullmatch(text)
        if not lines or int(lines[2]) > _SIZE_MAX or len(root := _decode(lines[3])) != HASH_BYTES:
            raise BadCheckpoint("a checkpoint has three lines: an origin, a size and a root hash")
        return cls(lines[1], int(lines[2]), root)


def origin_of(log_id: str) -> str:
    return f"cardhall/{log_id}"


def verifier_key(origin: str, public_key: bytes) -> str:
    """The key in the form that other tools for signed notes take."""
    encoded = b64encode(_ED25519 + public_key).decode()
    return f"{origin}+{_key_hash(origin, public_key).hex()}+{encoded}"


def signed_note(checkpoint: Checkpoint, public_key: bytes, signature: bytes) -> str:
    """The signature is that of the checkpoint's text."""
    encoded = b64encode(_key_hash(checkpoint.origin, public_key) + signature).decode()
    return f"{checkpoint.text()}\n— {checkpoint.origin} {encoded}\n"


def parse_note(note: str) -> Checkpoint:
    """Checks the note's form, and no signature."""
    return _split(note)[0]


def verify_note(note: str, public_keys: Iterable[bytes]) -> tuple[Checkpoint, bytes]:
    """The checkpoint, and the one of these keys that signed it. Other signers are ignored."""
    checkpoint, signatures = _split(note)
    trusted = {_key_hash(checkpoint.origin, key): key for key in public_keys}
    signer = None
    for signature in signatures:
        if key := trusted.get(signature[:_KEY_HASH_BYTES]):
            try:
                verifier = Ed25519PublicKey.from_public_bytes(key)
                verifier.verify(signature[_KEY_HASH_BYTES:], checkpoint.text().encode())
            except (InvalidSignature, ValueError):
                raise BadCheckpoint("the checkpoint's signature is false") from None
            signer = key
    if signer is None:
        raise BadCheckpoint("none of the trusted keys has signed the checkpoint")
    return checkpoint, signer


def _split(note: str) -> tuple[Checkpoint, list[bytes]]:
    """The checkpoint, and the signatures that are made in its origin's name."""
    if len(note) > NOTE_CHARACTERS_MAX:
        raise BadCheckpoint(f"a signed note has at most {NOTE_CHARACTERS_MAX:,} characters")
    text, _, rest = note.partition("\n\n")
    checkpoint = Checkpoint.from_text(text + "\n")
    *lines, after_last = rest.split("\n")
    signed = [match for line in lines if (match := _SIGNATURE_LINE.fullmatch(line))]
    if after_last or not lines or len(signed) < len(lines):
        raise BadCheckpoint("a signed note ends with a blank line and then its signature lines")
    signatures = [(match[1], _decode(match[2])) for match in signed]
    return checkpoint, [signature for name, signature in signatures if name == checkpoint.origin]


def _key_hash(name: str, public_key: bytes) -> bytes:
    return sha256(name.encode() + b"\n" + _ED25519 + public_key).digest()[:_KEY_HASH_BYTES]


def _decode(text: str) -> bytes:
    """Only the canonical form is taken, so that a checkpoint has one text."""
    try:
        decoded = b64decode(text, validate=True)
        if b64encode(decoded).decode() == text:
            return decoded
    except ValueError:
        pass
    raise BadCheckpoint("a checkpoint's root hash and signatures must be in base64")
