"""Encrypts a hand's records under a key of that hand, which is published with its seal.

The cipher is AES-SIV (RFC 5297), which takes no nonce. So none can be used twice, although a failed
commit or a restore has two different records written at one sequence under one key.

A stored record is a zero byte, which begins no protobuf message, the hand's first sequence, and the
ciphertext of the padded record.
"""

import zlib
from hashlib import blake2b

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESSIV

_MARK = b"\0"
_SEQUENCE_BYTES = 6
_PREFIX_BYTES = len(_MARK) + _SEQUENCE_BYTES
#: The prefix and the cipher's tag, which differs for every record.
HEADER_BYTES = _PREFIX_BYTES + 16
#: How a ten begins in protobuf. It is the only card of three characters.
_TEN = b"\x0310"
_TENS_MAX = 16


def hand_of(stored: bytes) -> int | None:
    """The first sequence of an encrypted record's hand, or None if the record is plain."""
    if stored[:1] != _MARK or len(stored) < HEADER_BYTES:
        return None
    return int.from_bytes(stored[len(_MARK) : _PREFIX_BYTES])


class HandCipher:
    """Encrypts and decrypts the records of one hand."""

    def __init__(self, key: bytes, first_sequence: int) -> None:
        self.key = key
        self.first_sequence = first_sequence
        self._prefix = _MARK + first_sequence.to_bytes(_SEQUENCE_BYTES)
        self._cipher = AESSIV(key)

    def encrypt(self, body: bytes) -> bytes:
        return self._prefix + self._cipher.encrypt(body + self._padding(body), None)

    def decrypt(self, stored: bytes) -> bytes | None:
        """None if it is damaged, or of another hand."""
        try:
            padded = self._cipher.decrypt(stored[_PREFIX_BYTES:], None)
        except InvalidTag:
            return None
        return padded[: -padded[-1]]

    def mask_request(self, request: int, stored: bytes) -> int:
        """Hides a record's idempotency key, or shows it again.

        A client may name a request after its cards, and a plain hash would confirm a guess.
        """
        mask = blake2b(stored[:HEADER_BYTES], key=self.key, digest_size=8).digest()
        return request ^ int.from_bytes(mask, signed=True)

    def _padding(self, body: bytes) -> bytes:
        """Evens out the tens, and blurs whatever else the size would say. It ends in its length."""
        noise = zlib.crc32(body) & 0xFF  # secret, since a record holds the seed or a hash of it
        length = 1 + max(_TENS_MAX - body.count(_TEN), 0) + sum(divmod(noise, 16))
        return length.to_bytes(length)
