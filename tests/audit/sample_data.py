"""A stack's data with a little of everything in it, for the audit to check."""

import asyncio
import shutil
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.api.rummy.v1 import rummy_pb2 as rummy
from cardhall.api.table.v1.history_pb2 import ListHandsRequest
from cardhall.api.table.v1.table_pb2 import CloseTableRequest
from cardhall.api.table.v1.table_rpc import TableAdminClient
from cardhall.audit.data_source import DataSource
from cardhall.audit.formats.hand_json import opening_of
from cardhall.audit.hands.receipts import LazyReceipt
from cardhall.audit.ledger.reconciliation import reconcile
from cardhall.gateway.auth.tokens import TokenSigner
from cardhall.gateway.settings import LOAD_TEST_LIMITS
from cardhall.runtime.secrets import SecretStore
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.offline_source import open_offline_source
from cardhall.table.keyring import make_key
from tests.support.players import Players
from tests.support.waiting import until

SETTINGS = {"gateway": LOAD_TEST_LIMITS, "wallet": {"test_store": True}}
FORMULA = "=1+1"


@dataclass
class SampleData:
    data: Path
    receipts: Path
    #: Finished hands by id, oldest first.
    hands: dict
    eventful_id: str
    voided_id: str
    live_id: str

    def of_game(self, game):
        hands = self.hands.values()
        return [hand for hand in hands if opening_of(hand.records[0]).table.game == game]

    def receipts_of(self, hand_id):
        return [LazyReceipt.of(path).open() for path in sorted(self.receipts.glob(f"{hand_id}.*"))]

    def copy_to(self, folder):
        return Path(shutil.copytree(self.data, folder / "data"))


def staff_token(stack, role=Role.ROLE_AUDITOR):
    tokens = TokenSigner(SecretStore(stack.data / "secrets", stack.world), stack.world)
    return tokens.for_staff("Staff", role, 3_600_000)


def auditor(stack, players):
    return DataSource.over(players.client(token=staff_token(stack)).channel)


async def seat_all(players, names, room="rummy-junior", **options):
    """Their tables, once the cards are dealt."""
    await asyncio.sleep(1)  # of virtual time, in which matchmaking hears who has left
    clients = [await players.person(name, **options) for name in names]
    tables = await asyncio.gather(*(client.sit(room=room) for client in clients))
    await until(lambda: all(table.game_view for table in tables))
    return clients, tables


async def end_by_leaving(tables):
    """A Rummy player who has asked to leave drops when their turn comes."""
    for table in tables:
        await table.leave()
    await until(lambda: not any(table.seating for table in tables))


async def _eventful_hand(stack, players, receipts):
    """With a top-up, a hint, moves that the table makes, an outage and players who leave."""
    _, tables = await seat_all(players, ["Asha", "Ben", FORMULA], receipts=receipts)
    hand_id = tables[0].view.hand.id
    await tables[0].top_up(1_000)
    first = await until(lambda: next((table for table in tables if table.turn), None))
    await first.turn.play(rummy.Command(draw={"pile": "PILE_STOCK"}))
    await first.play(rummy.Command(hint={}))
    await first.play(rummy.Command(hint={}))
    await until(lambda: not first.turn)
    await stack.restart("table")
    await until(lambda: any(table.turn for table in tables))
    await end_by_leaving(tables)
    return hand_id


async def _voided_hand(stack, players, receipts):
    _, tables = await seat_all(players, ["Chandra", "Dara", "Dara"], receipts=receipts)
    hand_id = tables[0].view.hand.id
    await (await until(lambda: next((table for table in tables if table.turn), None))).leave()
    operator = players.client(token=staff_token(stack, Role.ROLE_OPERATOR))
    closing = CloseTableRequest(table_id=tables[0].id, reason="A fire drill")
    await TableAdminClient(operator.channel).close_table(closing)
    return hand_id


async def _at_rest(source):
    return not (await reconcile(source)).in_flight


async def record_sample_data(folder):
    data, receipts = folder / "data", folder / "receipts"
    async with (
        asyncio.timeout(600),
        VirtualStack(data, VirtualWorld(3), settings=SETTINGS) as stack,
        Players(stack) as players,
        open_offline_source(data, world=stack.world) as source,
    ):
        await players.play("rummy-novice", bots=2, hands=3, receipts=receipts)
        await players.play("thirty-spades", bots=3, receipts=receipts)
        make_key(data / "secrets", stack.world)
        await players.play("trail-joker", bots=1, items=True, receipts=receipts)
        eventful_id = await _eventful_hand(stack, players, receipts)
        voided_id = await _voided_hand(stack, players, receipts)
        _, tables = await seat_all(players, ["Eli", "Femi"], receipts=receipts)
        await until(lambda: _at_rest(source), every_s=1)
        ids = source.hand_ids(ListHandsRequest(oldest_first=True))
        hands = {hand_id: await source.hand(hand_id) async for hand_id in ids}
        return SampleData(data, receipts, hands, eventful_id, voided_id, tables[0].view.hand.id)


@contextmanager
def unguarded(data, service):
    """A service's database as its owner can open it, without the triggers that guard it."""
    with closing(sqlite3.connect(data / f"{service}.sqlite3")) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        for (name,) in db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            db.execute(f"DROP TRIGGER {name}")
        yield db
