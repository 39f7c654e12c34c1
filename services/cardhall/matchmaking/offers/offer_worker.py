"""The job that sees each offer through: to the wallet, to the table, and back if refused.

Both peers keep their answers for good, so any step may be repeated, by any process.
"""

import asyncio
from functools import partial

import structlog

from cardhall.matchmaking.commits import Commits
from cardhall.matchmaking.offers import offer_store
from cardhall.matchmaking.peers import Peers
from cardhall.matchmaking.transitions import Transitions
from cardhall.runtime.db.database import Database
from cardhall.runtime.jobs import keep_running

log = structlog.get_logger()

_SWEEP_EVERY_S = 1.0


class OfferWorker:
    def __init__(self, db: Database, commits: Commits, steps: Transitions, peers: Peers) -> None:
        self._db = db
        self._commits = commits
        self._steps = steps
        self._peers = peers
        self._carrying: set[str] = set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as errands:
            errands.create_task(keep_running(self._sweep))
            while True:
                for offer_id in self._steps.new_offers:
                    if offer_id not in self._carrying:
                        self._carrying.add(offer_id)
                        errands.create_task(self._carry(offer_id))
                self._steps.new_offers.clear()
                await self._steps.offered.wait()

    async def _sweep(self) -> None:
        """Adopts all offers at the start, and later those that another process leaves lying."""
        seen: set[str] | None = None
        while True:
            in_flight = await offer_store.in_flight(self._db)
            self._steps.new_offers += [each for each in in_flight if seen is None or each in seen]
            self._steps.offered.set()
            seen = set(in_flight)
            await asyncio.sleep(_SWEEP_EVERY_S)

    async def _carry(self, offer_id: str) -> None:
        async def see_through() -> None:
            # There is no such offer if the commit that would have made it failed.
            offer = await offer_store.find(self._db, offer_id)
            while offer and offer.step != "done":
                structlog.contextvars.bind_contextvars(request_id=offer.request_id)
                refused = await self._peers.ask(offer)
                log.debug("an offer was answered", offer=offer_id, step=offer.step, refused=refused)
                step = partial(self._steps.answered, asked=offer, refused=refused)
                offer = await self._commits.make(step)

        try:
            await keep_running(see_through)
        finally:
            self._carrying.discard(offer_id)
