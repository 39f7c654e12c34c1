"""Plants cheats among honest Rummy bots, and sees where `cardhall audit collusion` ranks them.

python tools/benchmarks/collusion.py [--seed N] [--keep FOLDER]

Exits with 1 unless 8 of the 10 planted pairs are in the top 15 and the planted group is listed.
The ranking of pairs was tuned on seed 0, and that of groups on seeds 0 to 3.
"""

import argparse
import asyncio
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from benchmarks.audit import WORLD, LogWriter
from cardhall.api.rummy.v1.rummy_pb2 import PHASE_DISCARD, Command, View
from cardhall.audit.collusion.counts import count_hands
from cardhall.audit.collusion.ranking import Group, Pair, top_groups, top_pairs
from cardhall.audit.selection import HandSelection
from cardhall.bots.rummy import play_greedy, play_random, play_strong, play_strong_or_drop
from cardhall.bots.strategy import Strategy
from cardhall.games.rummy.moves import discard, drop
from cardhall.games.rummy.solver.distance import outlook
from cardhall.games.rummy.state import State
from cardhall.runtime.db.migrations import migrate, open_database
from cardhall.runtime.shards import SHARDS
from cardhall.stack.offline_source import open_offline_source
from cardhall.table.keyring import Keyring
from cardhall.table.schema import SCHEMA
from cardhall.table.storage.batch import Batch
from cardhall.table.storage.stretches import StretchIds

TOP = 15
FOUND_MIN = 8
#: Of the hands that a cheat shares with their partner. In the rest they play to win.
CHEATING_SHARE = 0.6
#: Of anybody's hands: they walk away in one of their first turns, whatever they hold.
QUITTING_SHARE = 0.04
#: Each bot's way to play, and the share of its moves that are random.
SKILLS: list[tuple[Strategy, float]] = [
    *[(play_strong, 0.0), (play_strong_or_drop, 0.0), (play_strong_or_drop, 0.05)],
    *[(play_greedy, 0.0), (play_strong, 0.1), (play_strong, 0.3)],
]


class Scenario(NamedTuple):
    """Who plays, and how much."""

    honest: int = 200
    #: Pairs among the honest, who sit together as often as the cheats do.
    friends: int = 20
    #: How each planted pair cheats. See `RummyTable.cheat`.
    cheats: Sequence[str] = ("drop",) * 4 + ("throw",) * 2 + ("feed",) * 4
    #: Accounts that play one hand, and dump it to the same collector.
    mules: int = 12
    #: Honest accounts that play one hand.
    visitors: int = 40
    #: Of each pair of friends or cheats. Each table plays one to three hands.
    shared_tables: int = 10
    #: Where everybody meets at random.
    open_tables: int = 350

    def planted(self) -> dict[tuple[str, str], str]:
        return {(f"p_giver{n}", f"p_receiver{n}"): how for n, how in enumerate(self.cheats)}

    def friend_pairs(self) -> list[tuple[str, str]]:
        return [(f"p_honest{2 * n}", f"p_honest{2 * n + 1}") for n in range(self.friends)]

    def regulars(self) -> list[str]:
        cheats = (each for pair in self.planted() for each in pair)
        return [*(f"p_honest{n}" for n in range(self.honest)), *cheats, "p_collector"]

    def tables(self, random: Random) -> Iterator[tuple[list[str], int]]:
        """Who sits at each, in seats that nobody chooses, and for how many hands."""
        regulars = self.regulars()
        parties: list[tuple[Sequence[str], int]] = [
            *((pair, 3) for pair in [*self.planted(), *self.friend_pairs()] * self.shared_tables),
            *(((f"p_mule{n}", "p_collector"), 1) for n in range(self.mules)),
            *(((f"p_visitor{n}",), 1) for n in range(self.visitors)),
            *[((), 3)] * self.open_tables,
        ]
        random.shuffle(parties)
        for party, hands_max in parties:
            seats = random.choice((2, 2, 3, 4))
            strangers = [each for each in regulars if each not in party]
            players = [*party, *random.sample(strangers, seats - len(party))]
            random.shuffle(players)
            yield players, random.randint(1, hands_max)


class RummyTable(LogWriter):
    """A table of bots that each have their own skill, and of which some cheat."""

    def play_sitting(
        self, scenario: Scenario, seed: int, players: Sequence[str], hands: int
    ) -> None:
        random = self.random
        self.skills = {each: Random(f"{seed}/{each}").choice(SKILLS) for each in players}
        for _ in range(hands):
            seated = {seating.player.id for seating in self.table.seatings.values()}
            for player_id in players:
                if player_id not in seated:  # a drop gives up the chair
                    self.seat(player_id)
            self.quits = {
                p: random.randint(0, 4) for p in players if random.random() < QUITTING_SHARE
            }
            self.plans = {
                giver: (how, receiver)
                for (giver, receiver), how in scenario.planted().items()
                if giver in players and receiver in players and random.random() < CHEATING_SHARE
            }
            self.plans |= {p: ("drop", "p_collector") for p in players if p.startswith("p_mule")}
            self.drop_turn = random.randint(1, 3)
            self.play_hand()

    def choose(self, player_id: str, view: View, moves: Sequence[Any]) -> Command:
        assert self.table.hand is not None
        state, seat = self.table.hand.play, view.viewer_seat
        if state.taking_turns and self.quits.get(player_id) == state.players[seat].turns_finished:
            return drop()
        if player_id in self.plans and view.phase == PHASE_DISCARD:
            how, partner_id = self.plans[player_id]
            partner = self.table.hand.seats[partner_id]
            if state.players[partner].playing and (move := self.cheat(how, state, seat, partner)):
                return move
        strategy, slips = self.skills[player_id]
        slipped = self.random.random() < slips
        return (play_random if slipped else strategy)(view, moves, self.random)

    def cheat(self, how: str, state: State, seat: int, partner: int) -> Command | None:
        """A discard step's move, or None to play it honestly."""
        own = state.players[seat]
        if how == "drop":  # once it costs double, whatever the cards
            return drop() if own.turns_finished >= self.drop_turn else None
        if how == "throw":  # never declares, and discards at random
            return discard(self.random.choice(own.cards))
        # A feeder knows the partner's cards, and can act only from the seat before theirs.
        playing = state.seats_playing
        if playing[(playing.index(seat) + 1) % len(playing)] != partner:
            return None
        helpful = outlook(state.players[partner].cards, state.deal.wild).helpful
        wanted = [card for card in own.cards if card in helpful]
        return discard(self.random.choice(wanted)) if wanted else None


async def play(data: Path, scenario: Scenario, seed: int) -> None:
    """Writes the scenario's hands to a data folder, unless it has hands already."""
    db = await open_database("table", data, "", WORLD)
    await migrate(db, SCHEMA)
    if not await db.fetch_value("SELECT count(*) FROM hands"):
        keyring = await Keyring.open(db, data / "secrets", WORLD)
        batch = Batch([0] * SHARDS, StretchIds())
        for number, (players, hands) in enumerate(scenario.tables(Random(seed))):
            table = RummyTable("rummy", keyring, batch, Random(f"{seed}/{number}"))
            table.now_ms += number * 60_000
            table.play_sitting(scenario, seed, players, hands)
        async with db.transaction() as tx:
            await batch.write(tx)
    await db.close()


async def rank(data: Path) -> tuple[int, list[Pair], list[Group]]:
    async with open_offline_source(data, ledger=False) as source:
        counts = await count_hands(source, HandSelection())
    return counts.hands, top_pairs(counts, sys.maxsize), top_groups(counts, sys.maxsize)


def measure(data: Path, seed: int) -> bool:
    scenario = Scenario()
    asyncio.run(play(data, scenario, seed))
    played_s = time.process_time()
    hands, pairs, groups = asyncio.run(rank(data))
    audit_s = time.process_time() - played_s
    print(f"Seed {seed}: {hands:,} hands, {len(pairs):,} pairs.")
    print(f"CPU: {played_s:.0f} s to play, {audit_s:.1f} s to audit.")
    places = {frozenset(pair[:2]): (place, pair.score) for place, pair in enumerate(pairs, 1)}
    planted = sorted(
        (*places.pop(frozenset(pair)), how) for pair, how in scenario.planted().items()
    )
    for place, score, how in planted:
        print(f"{place:>5}  score {score:4.1f}  {how}")
    found = sum(place <= TOP for place, *_ in planted)
    friends = sum(places[frozenset(pair)][0] <= TOP for pair in scenario.friend_pairs())
    print(f"In the top {TOP}: {found} of {len(planted)} planted pairs, {friends} of friends.")
    print(f"The highest score of any other pair: {min(places.values())[1]:.1f}.")
    for group in groups:
        mules = sum(member.giver.startswith("p_mule") for member in group.members)
        members = f"{len(group.members)} members, of which {mules} mules"
        print(f"Group around {group.receiver}: score {group.score:.1f}, {members}.")
    return found >= FOUND_MIN and any(group.receiver == "p_collector" for group in groups)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the hands for next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)) / f"collusion-{options.seed}"
        sys.exit(0 if measure(folder, options.seed) else 1)
