"""Passes a call on to the process that holds its table."""

import asyncio

from cardhall.api.table.v1.table_pb2 import MakeOfferRequest, MakeOfferResponse
from cardhall.api.table.v1.table_rpc import TableClient
from cardhall.runtime import rpc
from cardhall.runtime.app import Env
from cardhall.runtime.shards import shard_of

_KEY = "cardhall-forwarded"
#: A call is passed on once, so that two processes that disagree cannot pass it on for ever.
FORWARDED: rpc.Metadata = ((_KEY, "1"),)
#: Less than matchmaking waits, which would otherwise take this process for the frozen one.
_OFFER_TIMEOUT_S = 1


class Forwarding:
    """Finds the process that holds a table."""

    def __init__(self, env: Env, own_shards: set[int]) -> None:
        self._env = env
        self._own_shards = own_shards

    async def to_owner(self, table_id: str, caller: rpc.Caller) -> rpc.Channel | None:
        """None if the call is to be answered here."""
        shard = shard_of(table_id)
        if shard in self._own_shards or rpc.value_of(caller.metadata, _KEY):
            return None
        owner = await self._env.db.fetch_value("SELECT owner FROM shards WHERE shard = $1", shard)
        return None if owner in ("", self._env.address) else self._env.peer_at(owner)


async def pass_offer_on(owner: rpc.Channel, request: MakeOfferRequest) -> MakeOfferResponse:
    """The owner may be frozen and about to be replaced. Matchmaking soon asks again."""
    try:
        async with asyncio.timeout(_OFFER_TIMEOUT_S):
            return await TableClient(owner).make_offer(request, FORWARDED)
    except TimeoutError:
        raise rpc.unavailable("the table") from None
