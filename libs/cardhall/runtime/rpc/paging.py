"""Page sizes and opaque page tokens, the same in every list."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any

from cardhall.refusals import Reason, Refused

PAGE_SIZE_DEFAULT = 50
PAGE_SIZE_MAX = 200


def page_size(asked: int) -> int:
    if asked < 0:
        raise Refused(Reason.REASON_INVALID_REQUEST, "The page size cannot be negative.")
    return min(asked or PAGE_SIZE_DEFAULT, PAGE_SIZE_MAX)


def page_token(*key: int | str) -> str:
    """Holds the sort key of a page's last row."""
    return urlsafe_b64encode(json.dumps(key).encode()).decode()


def page_key(token: str, *kinds: type[int] | type[str]) -> tuple[Any, ...] | None:
    """The key in a token, or None for the first page."""
    if not token:
        return None
    try:
        key = tuple(json.loads(urlsafe_b64decode(token)))
    except (ValueError, TypeError, RecursionError):
        key = ()
    if tuple(map(type, key)) != kinds or not all(map(_storable, key)):
        message = "The page token is not one of this list's. Start again without it."
        raise Refused(Reason.REASON_INVALID_REQUEST, message)
    return key


def _storable(part: int | str) -> bool:
    return part.isprintable() if isinstance(part, str) else abs(part) < 2**63
