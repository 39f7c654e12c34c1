"""Passes a call on to the process that holds its table."""

from cardhall.runtime import rpc
from cardhall.runtime.app import Env
from cardhall.runtime.shards import shard_of
from cardhall.table.hall import Hall

_KEY = "cardhall-forwarded"
#: A call is passed on once, so that two processes that disagree cannot toss it for ever.
FORWARDED: rpc.Metadata = ((_KEY, "1"),)


class Forwarding:
    def __init__(self, env: Env, hall: Hall) -> None:
        self._env = env
        self._hall = hall

    async def to_owner(self, table_id: str, caller: rpc.Caller) -> rpc.Channel | None:
        """None if the call is to be answered here."""
        shard = shard_of(table_id)
        if shard in self._hall.shards or rpc.value_of(caller.metadata, _KEY):
            return None
        owner = await self._env.db.fetch_value("SELECT owner FROM shards WHERE shard = $1", shard)
        return None if owner in ("", self._env.address) else self._env.peer_at(owner)
