"""Latencies, hands and errors, as the players count them."""

import math
from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field


@dataclass
class Counts:
    """What all players together counted in one period."""

    #: One for each acknowledged move.
    latencies_s: "array[float]" = field(default_factory=lambda: array("f"))
    hint_latencies_s: "array[float]" = field(default_factory=lambda: array("f"))
    #: Moves that reached the mover's opponent.
    moves_seen: int = 0
    hands: int = 0
    #: Shares in a shuffle that came after the table had stopped waiting for them.
    late_entropy: int = 0
    #: By cause.
    errors: Counter[str] = field(default_factory=Counter)


def percentiles_ms(latencies_s: Sequence[float]) -> dict[str, float | None]:
    """By nearest rank."""
    ordered = sorted(latencies_s)
    shares = {"p50_ms": 0.5, "p90_ms": 0.9, "p99_ms": 0.99, "p999_ms": 0.999, "max_ms": 1}
    return {
        name: round(1000 * ordered[math.ceil(share * len(ordered)) - 1], 2) if ordered else None
        for name, share in shares.items()
    }
