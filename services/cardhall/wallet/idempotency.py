"""Idempotency: a retried request gets its first response. A refused request is not stored."""

from collections.abc import Awaitable, Callable
from hashlib import sha256
from typing import Any, TypeVar

from google.protobuf.message import Message

from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Database, Transaction
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.ids import require_id

Response = TypeVar("Response", bound=Message)


async def run_once(
    db: Database,
    caller: Caller,
    request: Any,
    response_type: type[Response],
    handle: Callable[[Transaction, str], Awaitable[Response]],
) -> Response:
    """Runs `handle` with a transaction and a key for its transfer, unless it has run before."""
    require_id(request.request_id, "request_id")
    # The role keeps an operator's name apart from a player's id.
    caller_key = f"{caller.role}:{caller.id}"
    fingerprint = sha256(
        request.DESCRIPTOR.full_name.encode() + request.SerializeToString(deterministic=True)
    ).digest()
    async with db.transaction() as tx:
        first = await tx.fetch_one(
            "SELECT fingerprint, response FROM answers WHERE caller = $1 AND request_id = $2",
            caller_key,
            request.request_id,
        )
        if first is None:
            response = await handle(tx, _transfer_key(caller_key, request.request_id))
            await tx.execute(
                "INSERT INTO answers VALUES ($1, $2, $3, $4)",
                caller_key,
                request.request_id,
                fingerprint,
                response.SerializeToString(),
            )
            return response
    if first["fingerprint"] != fingerprint:
        message = "That request id was used for another request. Choose a new one."
        raise Refused(Reason.REASON_REQUEST_ID_REUSED, message)
    return response_type.FromString(first["response"])


def _transfer_key(caller_key: str, request_id: str) -> str:
    """A hash, because keys are published and exported, and a request id is a user's own text."""
    digest = sha256(f"{caller_key}\0{request_id}".encode()).hexdigest()
    return f"request:{digest[:32]}"
