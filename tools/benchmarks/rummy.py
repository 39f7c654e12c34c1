"""Times Rummy's solver, its hint and a move, in CPU time. Exits with 1 if a target is missed.

python tools/benchmarks/rummy.py
"""

import sys
from collections.abc import Callable, Iterable
from math import inf
from random import Random
from statistics import fmean, quantiles
from time import thread_time_ns
from typing import Any, NamedTuple

from cardhall.api.rummy.v1.rummy_pb2 import Command
from cardhall.bots.rummy import play_strong
from cardhall.games.cards import RANKS
from cardhall.games.chance import Chance
from cardhall.games.interface import Context, Viewer
from cardhall.games.rummy.game import Rummy
from cardhall.games.rummy.melds import DECK, HAND_SIZE
from cardhall.games.rummy.solver.hints import best_discard
from cardhall.games.rummy.solver.search import best_arrangement
from cardhall.games.rummy.state import State, after

DEALS = 5_000
HANDS = 300
#: On average, and at the 99th percentile.
HINT_TARGETS_US = (3_000, 15_000)
RUMMY = Rummy()
VIEWERS = (Viewer(0), Viewer(1))
CONTEXT = Context(now_ms=1_800_000_000_000, chance=Chance(b"benchmark"))


class RecordedMove(NamedTuple):
    """A bot's command, and the state in which it was sent."""

    state: State
    seat: int
    command: Command


def random_deals(size: int) -> list[tuple[tuple[str, ...], str]]:
    random = Random(size)
    return [(tuple(random.sample(DECK, size)), random.choice(RANKS)) for _ in range(DEALS)]


def played_moves() -> list[RecordedMove]:
    """The draws and discards of two `strong` bots, whose hands are often close to a win."""
    moves, random = [], Random(0)
    for hand in range(HANDS):
        state = RUMMY.initial(RUMMY.default_settings(), len(VIEWERS))
        state = after(state, RUMMY.deal(state, Context(0, Chance(b"%d" % hand))))
        while state.taking_turns:
            seat = state.turn.seat
            view = RUMMY.view(state, VIEWERS[seat])
            command = play_strong(view, RUMMY.legal_moves(state, seat), random)
            if command.HasField("declare"):
                break
            moves.append(RecordedMove(state, seat, command))
            state = after(state, RUMMY.decide(state, seat, command, CONTEXT))
    return moves


def move_with_events(state: State, seat: int, command: Command) -> State:
    RUMMY.advise(state, seat, command, by_table=False)
    for event in RUMMY.decide(state, seat, command, CONTEXT):
        state = RUMMY.evolve(state, event)
        for viewer in VIEWERS:
            RUMMY.redact(event, viewer)
    RUMMY.deadline(state)
    RUMMY.prompt(state, state.turn.seat)
    RUMMY.legal_moves(state, state.turn.seat)
    return state


def move_with_views(state: State, seat: int, command: Command) -> None:
    state = move_with_events(state, seat, command)
    for viewer in VIEWERS:
        RUMMY.view(state, viewer)


def clear_lru_caches() -> None:
    """Otherwise a move that was played before would find its answers waiting."""
    for name, module in sys.modules.items():
        if name.startswith("cardhall.games.rummy."):
            for function in vars(module).values():
                if hasattr(function, "cache_info") and function.cache_info().maxsize:
                    function.cache_clear()


def timed_us(work: Callable[..., object], cases: Iterable[tuple[Any, ...]]) -> list[float]:
    clear_lru_caches()
    times_us = []
    for case in cases:
        start_ns = thread_time_ns()
        work(*case)
        times_us.append((thread_time_ns() - start_ns) / 1_000)
    return times_us


def report(
    name: str, times_us: list[float], mean_max_us: float = inf, p99_max_us: float = inf
) -> bool:
    mean_us, p99_us = fmean(times_us), quantiles(times_us, n=100)[-1]
    met = mean_us < mean_max_us and p99_us < p99_max_us
    verdict = "" if met else "  MISSES ITS TARGET"
    print(f"{name:<34}{len(times_us):>7,}{mean_us:>10,.0f}{p99_us:>10,.0f}{verdict}", flush=True)
    return met


def main() -> int:
    print(f"{'':<34}{'cases':>7}{'mean µs':>10}{'p99 µs':>10}")
    dealt = [(cards, wild, ()) for cards, wild in random_deals(HAND_SIZE + 1)]
    met = [
        report("solver, random deals", timed_us(best_arrangement, random_deals(HAND_SIZE)), 300),
        report("hint, random deals", timed_us(best_discard, dealt), *HINT_TARGETS_US),
    ]
    moves = played_moves()
    in_play = [
        (state.players[seat].cards, state.deal.wild, state.discards)
        for state, seat, command in moves
        if command.HasField("discard")
    ]
    met.append(report("hint, hands in play", timed_us(best_discard, in_play), *HINT_TARGETS_US))
    for sent, play in (("events", move_with_events), ("events and views", move_with_views)):
        timed = list(zip(moves, timed_us(play, moves), strict=True))
        for kind in ("draw", "discard"):
            report(f"{kind}, {sent}", [us for move, us in timed if move.command.HasField(kind)])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
