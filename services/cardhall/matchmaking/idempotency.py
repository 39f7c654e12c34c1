"""Request ids: a retry leads to what the first request led to."""

from hashlib import sha256
from typing import NamedTuple

from cardhall.api.matchmaking.v1.match_pb2 import CreateTicketRequest, TopUpRequest, UseItemRequest
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Reader, Transaction
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.ids import require_id


class Request(NamedTuple):
    player_id: str
    id: str
    #: Of all but the id.
    fingerprint: bytes

    @classmethod
    def of(
        cls, caller: Caller, message: CreateTicketRequest | TopUpRequest | UseItemRequest
    ) -> "Request":
        require_id(message.request_id, "request_id")
        contents = type(message).FromString(message.SerializeToString())
        contents.ClearField("request_id")
        body = message.DESCRIPTOR.name.encode() + contents.SerializeToString(deterministic=True)
        return cls(caller.id, message.request_id, sha256(body).digest()[:16])

    async def earlier_outcome(self, reader: Reader) -> str | None:
        row = await reader.fetch_one(
            "SELECT fingerprint, outcome_id FROM requests WHERE player_id = $1 AND request_id = $2",
            self.player_id,
            self.id,
        )
        if row and row["fingerprint"] != self.fingerprint:
            message = "That request_id was used for another request. Choose a new one."
            raise Refused(Reason.REASON_REQUEST_ID_REUSED, message)
        return row["outcome_id"] if row else None

    async def remember(self, tx: Transaction, outcome_id: str) -> None:
        await tx.execute("INSERT INTO requests VALUES ($1, $2, $3, $4)", *self, outcome_id)
