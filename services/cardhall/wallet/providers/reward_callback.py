"""Parses the query of a reward callback, which AdMob and the offer wall have in common."""

from collections.abc import Iterable
from typing import NamedTuple

from cardhall.refusals import Reason, Refused, quoted

QUERY_BYTES_MAX = 4_096
_VALUE_CHARACTERS_MAX = 200
_AMOUNT_DIGITS_MAX = 9


class Reward(NamedTuple):
    """What a callback with a good signature grants."""

    network: str
    id: str
    player_id: str
    coins: int


def bad_signature() -> Refused:
    message = "The callback's signature is missing or false, so it grants nothing."
    return Refused(Reason.REASON_INVALID_RECEIPT, message)


def unique_fields(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Refuses a name that comes twice: a client's own text may have smuggled one in."""
    fields: dict[str, str] = {}
    for name, value in pairs:
        if name in fields:
            raise _malformed(f"The callback has {quoted(name)} twice. Send it once.")
        fields[name] = value
    return fields


def reward_from(network: str, fields: dict[str, str], amount_name: str) -> Reward:
    values = []
    for name in ("transaction_id", "user_id", amount_name):
        value = fields.get(name, "")
        if not (0 < len(value) <= _VALUE_CHARACTERS_MAX and value.isprintable()):
            raise _malformed(f"Set {name} to 1 to {_VALUE_CHARACTERS_MAX} printable characters.")
        values.append(value)
    reward_id, player_id, amount = values
    digits = amount.isascii() and amount.isdigit() and len(amount) <= _AMOUNT_DIGITS_MAX
    if not (digits and int(amount)):
        raise _malformed(f"Set {amount_name} to a whole number, 1 or more, not {quoted(amount)}.")
    return Reward(network, reward_id, player_id, int(amount))


def _malformed(message: str) -> Refused:
    return Refused(Reason.REASON_INVALID_REQUEST, message)
