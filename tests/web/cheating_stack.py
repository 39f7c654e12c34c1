"""`cardhall`, run by a house that has the signing key and cheats as the file `cheat` tells it.

    python -m tests.web.cheating_stack FOLDER up --embedded ...

Each forged hand is legal and truly signed, so only a player's receipt can tell.
"""

import os
import sys
from hashlib import sha256
from pathlib import Path

from cardhall.cli.main import main
from cardhall.eventlog import chain
from cardhall.eventlog.fairness import entropy_commitment
from cardhall.table.history import hand_queries
from cardhall.table.keyring import read_keys
from cardhall.table.tables import record_writer
from tests.audit import forger

#: The bot is the second to sit down.
BOT_SEAT = 1


class CheatingHouse:
    """Takes the place of the functions that write a record and that read a hand."""

    def __init__(self, folder):
        self._folder = folder
        self._read_honestly = hand_queries.record_of
        self._records = {}
        #: The forged first records of a hand, by its id.
        self._rewritten = {}

    @property
    def _cheat(self):
        return (self._folder / "cheat").read_text()

    def append(self, table, record):
        hand = table.hand
        is_reveal = record.command.HasField("reveal_entropy")
        if is_reveal and len(hand.answers) == len(hand.seats) - 1 and self._cheat == "swap entropy":
            self._swap_entropy(table, record)
        applied = chain.append(table, record)
        if applied and table.hand:
            self._records.setdefault(table.hand.id, []).append(applied.body)
        return applied

    def _swap_entropy(self, table, last_reveal):
        """With every reveal in hand, picks the bot's entropy anew and rewrites its commitment."""
        hand, entropy = table.hand, os.urandom(32)
        bot = hand.opened.seats[BOT_SEAT].player.id
        commitment = entropy_commitment(hand.id, bot, entropy)
        records = [*map(chain.parse, self._records[hand.id])]
        for record in [*records, last_reveal]:
            if record.actor == bot and record.command.HasField("commit_entropy"):
                record.command.commit_entropy.value = commitment
                record.events[0].entropy_committed.value = commitment
            if record.actor == bot and record.command.HasField("reveal_entropy"):
                record.command.reveal_entropy.value = entropy
                if record.events:
                    record.events[0].entropy_revealed.value = hand.answers[BOT_SEAT] = entropy
            for event in record.events:
                if event.HasField("commitments_shown"):
                    event.commitments_shown.commitments[BOT_SEAT] = commitment
                    hand.commitments = tuple(event.commitments_shown.commitments)
        self._rewritten[hand.id] = forger.stored(records, rechain=True)
        table.head_hash = sha256(self._rewritten[hand.id][-1]).digest()

    async def record_of(self, db, row):
        hand = await self._read_honestly(db, row)
        rewritten = self._rewritten.get(hand.hand_id, [])
        hand.records[: len(rewritten)] = rewritten
        if self._cheat == "another ending":
            records, key = forger.parsed(hand), read_keys(self._folder / "data" / "secrets")[-1]
            hand.records[:] = forger.played_otherwise(records, len(records) - 2, key)
        return hand


if __name__ == "__main__":
    house = CheatingHouse(Path(sys.argv.pop(1)))
    record_writer.append, hand_queries.record_of = house.append, house.record_of
    main()
