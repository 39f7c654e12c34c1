"""Reads what a gateway sends over its link, and hands each instruction on."""

from collections.abc import AsyncIterator
from contextlib import suppress

from cardhall.api.table.v1 import table_pb2 as pb
from cardhall.refusals import Refused
from cardhall.table.tables.commands import Commands
from cardhall.table.tables.loaded_tables import LoadedTables
from cardhall.table.viewers.gateway_links import GatewayLink, GatewayLinks
from cardhall.table.viewers.watches import Watches


class Instructions:
    def __init__(
        self, hall: LoadedTables, links: GatewayLinks, commands: Commands, watches: Watches
    ) -> None:
        self._hall = hall
        self._links = links
        self._commands = commands
        self._watches = watches

    async def read(self, link: GatewayLink, requests: AsyncIterator[pb.LinkRequest]) -> None:
        journal = self._hall.journal
        try:
            with suppress(Refused):
                async for request in requests:
                    if journal.full:
                        await journal.flushed()
                    if link.ended:
                        return
                    link.hear()
                    with self._hall.clock.held():
                        for instruction in request.instructions[:]:
                            self._follow(link, instruction)
        finally:
            self.close(link)

    def _follow(self, link: GatewayLink, instruction: pb.Instruction) -> None:
        session = (link, instruction.session)
        match instruction.WhichOneof("kind"):
            case "command":
                self._commands.take(session, instruction.player_id, instruction.command)
            case "watch":
                self._watches.begin(session, instruction.player_id, instruction.watch)
            case "unwatch":
                self._watches.end(session, instruction.unwatch)

    def close(self, link: GatewayLink) -> None:
        link.end()
        if link in self._links.open:
            del self._links.open[link]
            self._watches.end_all(link)
            self._hall.clock.outages += 1  # its players need time to come back
