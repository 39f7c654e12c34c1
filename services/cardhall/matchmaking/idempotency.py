"""Idempotency: a retried request gets the ticket, offer or entry that the first one made."""

from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import NamedTuple

from google.protobuf.message import Message

from cardhall.refusals import Reason, Refused
from cardhall.runtime.allowance import Allowance
from cardhall.runtime.db.bulk_reads import padded_chunks
from cardhall.runtime.db.database import Reader, Transaction
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.ids import require_id


class IdempotencyKey(NamedTuple):
    """A player's request id, with a fingerprint that tells a retry from a reuse of the id."""

    player_id: str
    id: str
    #: A hash of the request without its id.
    fingerprint: bytes

    @classmethod
    def of(cls, caller: Caller, message: Message) -> "IdempotencyKey":
        request_id = getattr(message, "request_id", "")
        require_id(request_id, "request_id")
        contents = type(message).FromString(message.SerializeToString())
        contents.ClearField("request_id")
        body = message.DESCRIPTOR.name.encode() + contents.SerializeToString(deterministic=True)
        return cls(caller.id, request_id, sha256(body).digest()[:16])

    async def stored_outcome(self, reader: Reader) -> str | None:
        """The id of the ticket or offer that this request already made, if any."""
        outcome = (await stored_outcomes(reader, [self])).get(self)
        if isinstance(outcome, Refused):
            raise outcome
        return outcome

    async def store_outcome(
        self, tx: Transaction, outcome_id: str, allowance: Allowance | None
    ) -> None:
        await store_outcomes(tx, {self: outcome_id}, allowance)


async def stored_outcomes(
    reader: Reader, keys: Sequence[IdempotencyKey]
) -> dict[IdempotencyKey, str | Refused]:
    """Of those whose ids were used before: what the request made, or that it was another."""
    stored = {}
    for some in padded_chunks(keys):
        pairs = ", ".join(f"(${2 * at + 1}, ${2 * at + 2})" for at in range(len(some)))
        for row in await reader.fetch(
            "SELECT player_id, request_id, fingerprint, outcome_id"
            f" FROM (VALUES {pairs}) AS asked CROSS JOIN requests"
            " WHERE player_id = column1 AND request_id = column2",
            *(part for key in some for part in (key.player_id, key.id)),
        ):
            stored[row["player_id"], row["request_id"]] = row
    message = "That request_id was used for another request. Choose a new one."
    return {
        key: row["outcome_id"]
        if row["fingerprint"] == key.fingerprint
        else Refused(Reason.REASON_REQUEST_ID_REUSED, message)
        for key in keys
        if (row := stored.get((key.player_id, key.id)))
    }


async def store_outcomes(
    tx: Transaction, outcome_ids: Mapping[IdempotencyKey, str], allowance: Allowance | None
) -> None:
    """Charges each player's allowance. No rollback undoes that, so a batch does this last."""
    rows = [(*key, outcome_id) for key, outcome_id in outcome_ids.items()]
    await tx.execute_many("INSERT INTO requests VALUES ($1, $2, $3, $4)", rows)
    if allowance:
        for key in outcome_ids:
            allowance.charge(key.player_id)
