"""The releases that have fixtures, and how to unpack and check what they stored."""

import json
import tarfile
from pathlib import Path

import asyncpg

from tests.compatibility.observing import balance_of, hands_counted, hands_of
from tests.compatibility.stacks import clock_set_to, up
from tests.support.commands import report
from tests.support.waiting import until

FIXTURES = Path(__file__).parent / "fixtures"
RELEASES = sorted(folder.name for folder in FIXTURES.iterdir() if folder.is_dir())
HOUR_MS = 3_600_000


def unpack(release, name, into):
    with tarfile.open(FIXTURES / release / f"{name}.tar.xz") as archive:
        # Python 3.11 has had extraction filters only since 3.11.4.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(into)
    return into


class StoredStack:
    """A working copy of what a release left behind. `make_fixtures` describes the files."""

    def __init__(self, release, engine, folder):
        self.folder = unpack(release, engine, folder)
        self.data = folder / "data"
        self.receipts = folder / "receipts"
        self.expected = json.loads((folder / "expected.json").read_text())
        self.accounts = self.expected["accounts"]
        self.database_url = ""

    async def load_dump(self, database_url):
        connection = await asyncpg.connect(database_url)
        try:
            await connection.execute((self.folder / "dump.sql").read_text(encoding="utf-8"))
        finally:
            await connection.close()
        self.database_url = database_url

    def up(self, *options, after_ms=HOUR_MS, **variables):
        """Starts the present code on the data, with its clock that long after the release stopped.

        By the true clock, a live Suit Trail run would be over in a day, and guests' sessions in
        a year.
        """
        return up(
            self.data,
            *options,
            CARDHALL_DATABASE_URL=self.database_url,
            CARDHALL_ROOMS=self.folder / "rooms.toml",
            CARDHALL_TEST_STORE="1",
            **clock_set_to(self.expected["stopped_ms"] + after_ms),
            **variables,
        )

    async def check_live_hands_were_settled(self, clients, *, voided=False):
        """Once all have left: each live hand is in its players' history, wallets and statistics."""
        for name, client in clients.items():
            before = self.expected["observed"]["players"][name]
            seats = self.expected["seats"]
            were_live = {seats[key]["hand_id"] for key in seats if key.endswith(f"/{name}")}
            hands = await hands_of(client)
            added = [hand for hand in hands if hand.id not in before["hands"]]
            assert {hand.id for hand in added if hand.settled.voided == voided} >= were_live
            results = [seat for hand in added for seat in hand.settled.seats]
            won = sum(seat.chips for seat in results if seat.player.id == client.player.id)
            had = int(before["balance"]["chips"]) + int(before["balance"]["chips_at_tables"])
            await _caught_up(client, sum(not hand.settled.voided for hand in hands))
            assert (await balance_of(client)).chips == had + won

    async def audit(self):
        """Verifies all hands and the ledger, with the keys that the release printed."""
        url = self.database_url
        source = ["--database-url", url] if url else ["--data", self.data]
        evidence = ["--key", self.folder / "keys.txt", "--receipts", self.receipts]
        verified = await report("audit", "verify", *source, *evidence, "--workers", 1)
        assert (verified["verified"], verified["failures"]) == (verified["hands"], [])
        assert verified["keys_pinned"]
        ledger = await report("audit", "ledger", *source)
        assert (ledger["balanced"], ledger["discrepancies"]) == (True, [])
        return verified


async def _caught_up(client, hands):
    async def is_paid_and_counted():
        at_tables = (await balance_of(client)).chips_at_tables
        return at_tables == 0 and await hands_counted(client) == hands

    await until(is_paid_and_counted, every_s=0.1)
