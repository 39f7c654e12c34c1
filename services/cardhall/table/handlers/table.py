"""What the other services ask of tables."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import dataclass

from cardhall.api.table.v1 import table_pb2 as pb
from cardhall.api.table.v1.log_pb2 import Act, Regroup
from cardhall.api.table.v1.table_rpc import TableClient, TableHandlers
from cardhall.runtime import rpc
from cardhall.runtime.shards import SHARDS
from cardhall.table.cluster.forwarding import FORWARDED, Forwarding, pass_offer_on
from cardhall.table.cluster.leases import fact_heads, owners
from cardhall.table.publisher import read_facts
from cardhall.table.tables.live_table import LiveTable
from cardhall.table.tables.loaded_tables import LoadedTables
from cardhall.table.tables.offers import Offers
from cardhall.table.tables.record_writer import RecordWriter
from cardhall.table.viewers.gateway_links import GatewayLink, GatewayLinks
from cardhall.table.viewers.instructions import Instructions


@dataclass
class TableService(TableHandlers):
    log_id: str
    hall: LoadedTables
    links: GatewayLinks
    dealer: RecordWriter
    instructions: Instructions
    offers: Offers
    forwarding: Forwarding

    async def link(
        self, request: AsyncIterator[pb.LinkRequest], caller: rpc.Caller
    ) -> AsyncGenerator[pb.LinkResponse, None]:
        link = GatewayLink(request if isinstance(request, rpc.Duplex) else None)
        self.links.open[link] = None
        self.hall.agenda.wakeup.set()
        link.reading = asyncio.create_task(self.instructions.read(link, request))
        try:
            async with aclosing(link.responses()) as responses:
                async for response in responses:
                    yield response
        finally:
            self.instructions.close(link)

    async def make_offer(
        self, request: pb.MakeOfferRequest, caller: rpc.Caller
    ) -> pb.MakeOfferResponse:
        if owner := await self.forwarding.to_owner(request.offer.table_id, caller):
            return await pass_offer_on(owner, request)
        refusal = await self.offers.answer(request.offer)
        return pb.MakeOfferResponse(refusal=refusal)

    async def regroup_table(
        self, request: pb.RegroupTableRequest, caller: rpc.Caller
    ) -> pb.RegroupTableResponse:
        if owner := await self.forwarding.to_owner(request.table_id, caller):
            return await TableClient(owner).regroup_table(request, FORWARDED)

        def regroup(live: LiveTable) -> None:
            table, now_ms = self.dealer.ready(live)
            unchanged = {each.id for each in table.seatings.values()} == set(request.seating_ids)
            # The rest after a hand is the players' time to read its result.
            if unchanged and table.lacks_players and now_ms >= table.rest_until_ms:
                self.dealer.act(live, now_ms, Act(regroup=Regroup()))

        await self.hall.call(request.table_id, regroup)
        return pb.RegroupTableResponse()

    async def read_facts(
        self, request: pb.ReadFactsRequest, caller: rpc.Caller
    ) -> pb.ReadFactsResponse:
        heads = await fact_heads(self.hall.db)
        after = dict(enumerate([*request.after, *[0] * SHARDS][:SHARDS]))
        facts = await read_facts(self.hall.db, self.log_id, after, heads)
        return pb.ReadFactsResponse(log_id=self.log_id, facts=facts, heads=heads)

    async def list_shards(
        self, request: pb.ListShardsRequest, caller: rpc.Caller
    ) -> pb.ListShardsResponse:
        return pb.ListShardsResponse(addresses=await owners(self.hall.db))
