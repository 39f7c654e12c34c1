"""An offer wall's callback: a query that ends in `&signature=` and the HMAC of all before it."""

import hmac
from urllib.parse import parse_qsl

from cardhall.wallet.providers.reward_callback import (
    QUERY_BYTES_MAX,
    Reward,
    bad_signature,
    reward_from,
    unique_fields,
)

SECRET_NAME = "offer-wall-secret"


def offer_wall_reward(query: bytes, secret: str) -> Reward:
    signed, _, signature = query.rpartition(b"&signature=")
    expected = hmac.new(secret.encode(), signed, "sha256").hexdigest().encode()
    if len(query) > QUERY_BYTES_MAX or not hmac.compare_digest(signature.lower(), expected):
        raise bad_signature()
    fields = unique_fields(parse_qsl(signed.decode(errors="replace"), keep_blank_values=True))
    return reward_from("offer_wall", fields, "coins")
