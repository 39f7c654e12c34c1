"""Deals as raw output, for a battery of statistical tests from outside."""

import json
import struct
from collections.abc import Iterator, Sequence
from enum import StrEnum
from random import Random
from typing import BinaryIO

from cardhall.audit.hands.order_tests import deck_of
from cardhall.eventlog.fairness import ENTROPY_BYTES, SEED_BYTES
from cardhall.games.chance import Chance
from cardhall.games.interface import Sample

#: About as many as a shuffle of two packs takes.
WORDS_PER_DEAL = 128


class RawFormat(StrEnum):
    """What is written for each deal. docs/reports.md describes each."""

    OUTCOMES = "outcomes"
    BITS = "bits"
    WORDS = "words"


class RawWriter:
    """Writes deals to a file one at a time. `random` gives the seeds of `WORDS`."""

    def __init__(self, file: BinaryIO, raw_format: RawFormat, random: Random) -> None:
        self._file = file
        self._format = raw_format
        self._random = random
        self._deals = 0
        self._unpaired: dict[tuple[str, str], str] = {}
        self._byte = 1  # the bits so far, after a leading 1

    def add(self, game: str, samples: Sequence[Sample]) -> None:
        if self._format == RawFormat.OUTCOMES:
            outcomes = [[sample.name, sample.outcome] for sample in samples]
            self._file.write(json.dumps({"game": game, "outcomes": outcomes}).encode() + b"\n")
        elif self._format == RawFormat.BITS:
            self._write_bits(game, samples)
        else:
            self._write_words()
        self._deals += 1

    def _write_bits(self, game: str, samples: Sequence[Sample]) -> None:
        """Von Neumann's extractor: two unlike outcomes are as likely in one order as the other."""
        for first, second in self._pairs(game, samples):
            if first != second:
                self._byte = self._byte << 1 | (first < second)
                if self._byte > 0xFF:
                    self._file.write(bytes([self._byte & 0xFF]))
                    self._byte = 1

    def _pairs(self, game: str, samples: Sequence[Sample]) -> Iterator[tuple[str, str]]:
        if deck := [card.outcome for card in deck_of(samples)]:
            yield from zip(deck[::2], deck[1::2], strict=False)
            return
        for name, outcome, _ in samples:
            if (earlier := self._unpaired.pop((game, name), None)) is None:
                self._unpaired[game, name] = outcome
            else:
                yield earlier, outcome

    def _write_words(self) -> None:
        seed, entropy = self._random.randbytes(SEED_BYTES), self._random.randbytes(ENTROPY_BYTES)
        dice = Chance.of_hand(f"h_{self._deals}", seed, [entropy]).dice("shuffle")
        words = (dice.below(2**32) for _ in range(WORDS_PER_DEAL))
        self._file.write(struct.pack(f">{WORDS_PER_DEAL}I", *words))
