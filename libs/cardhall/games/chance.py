"""All chance in a hand, as a function of its key. docs/verifying.md specifies it to the byte."""

import struct
from collections.abc import Iterable, Iterator, Sequence
from hashlib import shake_256
from itertools import chain
from typing import TypeVar

T = TypeVar("T")

_WORDS = 2**32
#: Most dice are rolled once or twice, and a second read is enough to shuffle two packs.
_FIRST_READ_WORDS, _READ_GROWTH = 8, 16
_FIRST_READ = struct.Struct(f">{_FIRST_READ_WORDS}I")


def framed(*fields: bytes) -> bytes:
    """Joins fields, each after its length, so that no two lists of fields give the same bytes."""
    parts: list[bytes] = []
    for field in fields:
        parts += len(field).to_bytes(4, "big"), field
    return b"".join(parts)


def _later_reads(material: bytes) -> Iterator[tuple[int, ...]]:
    count = _FIRST_READ_WORDS
    while True:
        done, count = count, _READ_GROWTH * count
        yield struct.unpack(f">{count}I", shake_256(material).digest(4 * count))[done:]


class Dice:
    """One endless stream of fair choices."""

    def __init__(self, material: bytes) -> None:
        first = _FIRST_READ.unpack(shake_256(material).digest(_FIRST_READ.size))
        #: The output of SHAKE-256, as big-endian numbers of four bytes.
        self._words: Iterator[int] = chain(first, chain.from_iterable(_later_reads(material)))

    def below(self, count: int) -> int:
        """A number from 0 to count - 1, each equally likely."""
        if not 0 < count <= _WORDS:
            raise ValueError(f"cannot choose among {count} outcomes")
        return self._fair(next(self._words), count) % count

    def choice(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def shuffled(self, items: Iterable[T]) -> list[T]:
        """Fisher-Yates, from the last position down."""
        order = list(items)
        always_fair = _WORDS - len(order)
        for last, word in zip(range(len(order) - 1, 0, -1), self._words, strict=False):
            other = (word if word < always_fair else self._fair(word, last + 1)) % (last + 1)
            order[last], order[other] = order[other], order[last]
        return order

    def _fair(self, word: int, count: int) -> int:
        """Skips words past the last whole multiple of count, which would favour low numbers."""
        while word >= _WORDS - _WORDS % count:
            word = next(self._words)
        return word


class Chance:
    """A hand's source of dice."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    @classmethod
    def of_hand(cls, hand_id: str, seed: bytes, entropies: Iterable[bytes]) -> "Chance":
        """Entropies come in seat order, empty for a seat that gave none."""
        return cls(framed(b"cardhall/chance/1", hand_id.encode(), seed, *entropies))

    def dice(self, label: str) -> Dice:
        """The same label gives the same stream, so each use needs its own: `reshuffle/2`."""
        return Dice(self._key + framed(label.encode()))
