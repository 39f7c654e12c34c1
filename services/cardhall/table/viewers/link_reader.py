"""Serves a gateway's link: reads its instructions, and runs each as a task."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, suppress

from cardhall.api.table.v1 import table_pb2 as pb
from cardhall.refusals import Refused
from cardhall.runtime.jobs import Wakeup
from cardhall.table.storage.group_commit import GroupCommit
from cardhall.table.tables.commands import Commands
from cardhall.table.viewers.gateway_links import ClientRoute, GatewayLink, GatewayLinks
from cardhall.table.viewers.watches import Watches


class LinkReader:
    """Hands what gateways send to `Commands` and `Watches`. Each table's lock keeps the order."""

    def __init__(
        self,
        links: GatewayLinks,
        commands: Commands,
        watches: Watches,
        commits: GroupCommit,
        wake_timers: Wakeup,
    ) -> None:
        self._links = links
        self._commands = commands
        self._watches = watches
        self._commits = commits
        self._wake_timers = wake_timers

    async def serve(
        self, requests: AsyncIterator[pb.LinkRequest]
    ) -> AsyncGenerator[pb.LinkResponse, None]:
        link = GatewayLink()
        self._links.open[link] = None
        self._wake_timers.set()
        link.reading = asyncio.create_task(self._read(link, requests))
        try:
            async with aclosing(link.responses()) as responses:
                async for response in responses:
                    yield response
        finally:
            self._close(link)

    async def _read(self, link: GatewayLink, requests: AsyncIterator[pb.LinkRequest]) -> None:
        async with asyncio.TaskGroup() as tasks:
            try:
                with suppress(Refused):
                    async for request in requests:
                        if self._commits.full:
                            await self._commits.flushed()
                        if link.silent or (link.unheard and not request.hears_nothing):
                            self._watches.give_time_back(link)
                        link.unheard = request.hears_nothing
                        link.note_heartbeat(request.pong)
                        for instruction in request.instructions:
                            tasks.create_task(self._run(link, instruction))
                        await asyncio.sleep(0)  # they fill the batch before more is read
            finally:
                self._close(link)

    async def _run(self, link: GatewayLink, instruction: pb.Instruction) -> None:
        client = ClientRoute(link, instruction.session)
        match instruction.WhichOneof("kind"):
            case "command":
                await self._commands.execute(client, instruction.player_id, instruction.command)
            case "watch":
                await self._watches.begin(
                    client, instruction.player_id, instruction.watch, instruction.watch_age_ms
                )
            case "unwatch":
                await self._watches.end(client, instruction.unwatch, instruction.interrupted)

    def _close(self, link: GatewayLink) -> None:
        link.end()
        if link in self._links.open:
            del self._links.open[link]
            self._watches.end_all(link)
