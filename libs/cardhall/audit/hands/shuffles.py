"""Chi-square tests of what chance decided in many deals.

Verifying shows that each deal follows from its seed. This shows whether deals are evenly spread.
"""

import math
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

from cardhall.api.table.v1.events_pb2 import TableInfo
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.audit.data_source import DataSource
from cardhall.audit.failures import Unreadable
from cardhall.audit.selection import HandSelection
from cardhall.eventlog.fairness import ENTROPY_BYTES, SEED_BYTES
from cardhall.eventlog.packing import unpack
from cardhall.games.chance import Chance
from cardhall.games.interface import AnyGame, Context, Sample
from cardhall.games.registry import find_game

#: How often a fair shuffle may be flagged, over all tests together.
FALSE_ALARM_RATE = 0.001
#: With a smaller expected count of any outcome, the chi-square distribution fits badly.
EXPECTED_COUNT_MIN = 5

Deal = tuple[str, Sequence[Sample]]


class Finding(NamedTuple):
    """The result of one chi-square test."""

    game: str
    name: str
    samples: int
    chi_square: float
    degrees_of_freedom: int
    p: float
    #: Corrected for the number of tests, by Holm's method.
    p_corrected: float

    @property
    def biased(self) -> bool:
        return self.p_corrected < FALSE_ALARM_RATE


@dataclass
class ShuffleCounts:
    """Counts the outcomes of many deals, by game and sample name."""

    deals: int = 0
    _counts: dict[tuple[str, str], tuple[Mapping[str, int], Counter[str]]] = field(
        default_factory=dict
    )

    def add(self, game: str, samples: Iterable[Sample]) -> None:
        self.deals += 1
        for name, outcome, odds in samples:
            if (known := self._counts.get((game, name))) is None:
                known = self._counts[game, name] = (odds, Counter())
            known[1][outcome] += 1

    def findings(self) -> tuple[list[Finding], int]:
        """The least likely first, and how many tests have too few samples to be made."""
        made = []
        for (game, name), (odds, counts) in self._counts.items():
            samples, weight = counts.total(), sum(odds.values())
            expected = {outcome: samples * share / weight for outcome, share in odds.items()}
            statistic = sum((counts[each] - due) ** 2 / due for each, due in expected.items())
            if counts.keys() - odds.keys():  # an outcome that cannot be
                made.append(Finding(game, name, samples, statistic, len(odds) - 1, 0, 0))
            elif min(expected.values()) >= EXPECTED_COUNT_MIN:
                p = chi_square_tail(statistic, len(odds) - 1)
                made.append(Finding(game, name, samples, statistic, len(odds) - 1, p, p))
        made.sort(key=lambda finding: finding.p)
        corrected = 0.0
        for rank, finding in enumerate(made):
            corrected = min(max(corrected, (len(made) - rank) * finding.p), 1.0)
            made[rank] = finding._replace(p_corrected=corrected)
        return made, len(self._counts) - len(made)


def chi_square_tail(statistic: float, degrees_of_freedom: int) -> float:
    """The chance of a statistic this large or larger. For whole degrees it is a finite sum."""
    if statistic <= 0:
        return 1.0
    half, odd = statistic / 2, degrees_of_freedom % 2
    powers = (step + odd / 2 for step in range(degrees_of_freedom // 2))
    terms = (math.exp(power * math.log(half) - half - math.lgamma(power + 1)) for power in powers)
    return min(math.fsum(terms) + odd * math.erfc(math.sqrt(half)), 1.0)


def generated_deals(game: AnyGame, count: int, random: Random) -> Iterator[Deal]:
    """By the code that tables deal with, for each number of players in turn."""
    settings = game.default_settings()
    least, most, _ = game.seating(settings)
    for number in range(count):
        seats = least + number % (most - least + 1)
        entropies = [random.randbytes(ENTROPY_BYTES) for _ in range(seats)]
        chance = Chance.of_hand(f"h_{number}", random.randbytes(SEED_BYTES), entropies)
        events = game.deal(game.initial(settings, seats), Context(0, chance))
        yield game.name, game.samples(events)


async def recorded_deals(source: DataSource, wanted: HandSelection) -> AsyncIterator[Deal]:
    """Those of sealed hands, voided ones too. The time wanted is that of the deal."""
    info, players = TableInfo(), {""}
    async for table_id, record in source.records(wanted.table_id):
        if record.act.HasField("open_hand") and record.events:
            info = record.events[0].hand_opened.table
            players = {"", *(seating.player.id for seating in record.events[0].hand_opened.seats)}
        elif any(event.HasField("dealt") for event in record.events):
            fits = wanted.fits_hand(table_id, info.game, record.time_ms, players)
            if fits:
                yield info.game, _samples(table_id, info, record)


def _samples(table_id: str, info: TableInfo, record: Record) -> Sequence[Sample]:
    try:
        game = find_game(info.game, info.rules_version)
        packed = [event.game for event in record.events if event.HasField("game")]
        return game.samples([unpack(each, game.event_type) for each in packed])
    except Exception as failed:
        raise Unreadable(
            f"the deal in record {record.sequence} of table {table_id!r} cannot be read. "
            "Run `cardhall audit verify`."
        ) from failed
