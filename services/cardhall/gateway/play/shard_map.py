"""Which table process holds which shard, and a link to each."""

import asyncio
from contextlib import aclosing, suppress
from typing import Protocol

import structlog

from cardhall.api.table.v1.table_pb2 import LinkResponse, ListShardsRequest
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.gateway.metrics import Metrics
from cardhall.gateway.play.table_link import TableLink
from cardhall.refusals import Refused
from cardhall.runtime.app import Env
from cardhall.runtime.jobs import Wakeup
from cardhall.runtime.shards import SHARDS, shard_of

log = structlog.get_logger()

_ASK_EVERY_S, _ASK_AGAIN_S, _ASK_TIMEOUT_S = 1.0, 0.1, 1.0
_HEARTBEAT_S = 0.4
#: Five seconds' worth. A table process speaks every second.
_UNANSWERED_HEARTBEATS_MAX = 12


class LinkListener(Protocol):
    """What the shard map reports to: the router."""

    def deliver(self, link: TableLink, batch: LinkResponse) -> None: ...

    def reroute(self) -> None:
        """A link has come or gone, or a shard has moved."""


class ShardMap:
    """Polls the shards' owners, and keeps a link open to each."""

    def __init__(self, env: Env, metrics: Metrics) -> None:
        self._env = env
        self._owners = [""] * SHARDS
        self._links: dict[str, TableLink] = {}
        self._link_tasks: dict[str, asyncio.Task[None]] = {}
        self._refresh = Wakeup()
        metrics.links.set_function(lambda: sum(link.up for link in self._links.values()))
        metrics.shards_unreachable.set_function(self.unreachable)

    def link_to(self, table_id: str) -> TableLink | None:
        link = self._links.get(self._owners[shard_of(table_id)])
        return link if link and link.up else None

    def reached(self) -> frozenset[int]:
        up = [link.address for link in self._links.values() if link.up]
        return frozenset(shard for shard, owner in enumerate(self._owners) if owner in up)

    def unreachable(self) -> int:
        return SHARDS - len(self.reached())

    def refresh_soon(self) -> None:
        """Asks again soon who holds the shards."""
        self._refresh.set()

    async def keep_links(self, listener: LinkListener) -> None:
        tables = TableClient(self._env.peer("table"))
        try:
            async with asyncio.TaskGroup() as group:
                while True:
                    # The last known owners may well be there, even if nobody answers this.
                    with suppress(Refused, TimeoutError):
                        async with asyncio.timeout(_ASK_TIMEOUT_S):
                            listed = await tables.list_shards(ListShardsRequest())
                        if list(listed.addresses) != self._owners:
                            self._owners = list(listed.addresses)
                            listener.reroute()
                    self._match_owners(group, listener)
                    await asyncio.sleep(_ASK_AGAIN_S)
                    if not self.unreachable():
                        await self._refresh.wait(_ASK_EVERY_S - _ASK_AGAIN_S)
        finally:
            self._link_tasks.clear()

    async def send_heartbeats(self) -> None:
        """Silence is counted in heartbeats, not by the clock, so a stall here drops no link."""
        while True:
            await asyncio.sleep(_HEARTBEAT_S)
            for link in self._links.values():
                link.send_heartbeat()
                if link.unanswered_heartbeats > _UNANSWERED_HEARTBEATS_MAX:
                    self._link_tasks[link.address].cancel()

    def _match_owners(self, group: asyncio.TaskGroup, listener: LinkListener) -> None:
        self._link_tasks = {at: task for at, task in self._link_tasks.items() if not task.done()}
        for address, task in self._link_tasks.items():
            if address not in self._owners:
                task.cancel()
        for address in self._owners:
            if address and address not in self._link_tasks:
                self._link_tasks[address] = group.create_task(self._run_link(address, listener))

    async def _run_link(self, address: str, listener: LinkListener) -> None:
        link = self._links[address] = TableLink(address)
        try:
            async with aclosing(link.open(self._env.peer_at(address))) as batches:
                async for batch in batches:
                    link.unanswered_heartbeats = 0
                    if not link.up:
                        link.up = True
                        listener.reroute()
                    listener.deliver(link, batch)
                    if batch.ping:
                        link.answer_ping(batch.ping)
        except Refused as refused:
            (log.info if link.up else log.debug)("no link", to=address, cause=refused.message)
        finally:
            del self._links[address]
            if link.up:
                link.up = False
                listener.reroute()
                self.refresh_soon()
