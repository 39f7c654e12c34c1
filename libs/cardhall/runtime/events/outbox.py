"""A transactional outbox: events commit with their cause, and are published afterwards."""

import asyncio

from google.protobuf.message import Message
from prometheus_client import Gauge

from cardhall.runtime.app import Env
from cardhall.runtime.db.bulk_writes import insert_rows
from cardhall.runtime.db.database import Transaction
from cardhall.runtime.db.migrations import Schema
from cardhall.runtime.events.bus import Envelope
from cardhall.runtime.jobs import Wakeup

OUTBOX_SCHEMA = Schema(
    "outbox",
    [
        [
            "CREATE TABLE outbox (number BIGINT PRIMARY KEY, subject TEXT NOT NULL,"
            " body BYTEA NOT NULL)",
            "CREATE TABLE outbox_head (number BIGINT NOT NULL)",
            "INSERT INTO outbox_head VALUES (0)",
        ]
    ],
)

_BATCH_MAX = 500
_GATHER_S = 0.05
_RECHECK_S = 30
_OLDEST = "SELECT number, subject, body FROM outbox ORDER BY number LIMIT $1"
_DELETE = "DELETE FROM outbox WHERE number BETWEEN $1 AND $2"


class OutboxWriter:
    """Only stores events, for a command that writes while the service is stopped."""

    async def add(self, tx: Transaction, subject: str, *events: Message) -> None:
        last = await tx.fetch_value(
            "UPDATE outbox_head SET number = number + $1 RETURNING number", len(events)
        )
        await insert_rows(
            tx,
            "outbox",
            [
                (number, subject, event.SerializeToString())
                for number, event in enumerate(events, last - len(events) + 1)
            ],
        )


class Outbox(OutboxWriter):
    """Stores events in the caller's transaction, and relays them in order, at least once."""

    def __init__(self, env: Env) -> None:
        self._env = env
        self._wakeup = Wakeup()
        self._waiting = Gauge(
            "cardhall_outbox_events", "Events not yet published.", registry=env.metrics
        )

    async def add(self, tx: Transaction, subject: str, *events: Message) -> None:
        await super().add(tx, subject, *events)
        self._wakeup.set()

    async def relay(self) -> None:
        """Publishes stored events and then deletes them, in a loop."""
        db = self._env.db
        while True:
            # An exclusive transaction, unlike a plain read, waits for the one that set the wakeup.
            async with db.transaction() as tx:
                head = await tx.fetch_value("SELECT number FROM outbox_head")
            # The rest holds up no writer.
            while rows := await db.fetch(_OLDEST, _BATCH_MAX):
                first, last = rows[0]["number"], rows[-1]["number"]
                self._waiting.set(max(head, last) - first + 1)
                await self._env.bus.publish([Envelope(subject, body) for _, subject, body in rows])
                async with db.transaction(exclusive=False) as tx:
                    await tx.execute(_DELETE, first, last)
                if last >= head:
                    break
            self._waiting.set(0)
            await asyncio.sleep(_GATHER_S)
            await self._wakeup.wait(_RECHECK_S)
