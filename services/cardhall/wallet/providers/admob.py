"""AdMob's server-side verification: an ECDSA signature by one of Google's rotating keys."""

import asyncio
import binascii
import math
import re
from base64 import b64decode, urlsafe_b64decode
from urllib.parse import unquote_to_bytes

import structlog
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ec import ECDSA, EllipticCurvePublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import load_der_public_key

from cardhall.runtime.rpc import unavailable
from cardhall.wallet.providers.reward_callback import (
    QUERY_BYTES_MAX,
    Reward,
    bad_signature,
    reward_from,
    unique_fields,
)
from cardhall.wallet.settings import Rewarded

log = structlog.get_logger()

#: Google allows a day.
KEYS_FRESH_S = 12 * 3600
#: However many callbacks name an unknown key, Google is asked no more often than this.
FETCH_PAUSE_S = 10
_FETCH_TIMEOUT_S = 3

_SIGNED_QUERY = re.compile(rb"(.+)&signature=([\w-]+)=*&key_id=(\d{1,19})", re.DOTALL)


class AdMob:
    """Verifies reward callbacks, with a cache of Google's public keys."""

    def __init__(self, settings: Rewarded) -> None:
        self._settings = settings
        self._keys: dict[int, EllipticCurvePublicKey] = {}
        self._fetched_s = self._tried_s = -math.inf
        self._fetching = asyncio.Lock()

    async def reward(self, query: bytes) -> Reward | None:
        """None for a genuine callback that rewards nobody here, such as the console's test."""
        # Google signs the query after percent-decoding, so only that form may be believed.
        parts = len(query) <= QUERY_BYTES_MAX and _SIGNED_QUERY.fullmatch(unquote_to_bytes(query))
        if not parts:
            raise bad_signature()
        signed, signature, key_id = parts.groups()
        key = await self._key(int(key_id))
        try:
            key.verify(urlsafe_b64decode(signature + b"=="), signed, ECDSA(SHA256()))
        except (InvalidSignature, binascii.Error):
            raise bad_signature() from None
        pairs = (pair.partition("=") for pair in signed.decode(errors="replace").split("&"))
        fields = unique_fields((name, value) for name, _, value in pairs)
        # The same keys sign for every publisher, so the ad unit has to be ours.
        ours = _unit_number(fields.get("ad_unit", "")) == _unit_number(self._settings.unit_id)
        if not (ours and fields.get("user_id")):
            return None
        return reward_from("admob", fields, "reward_amount")

    async def _key(self, key_id: int) -> EllipticCurvePublicKey:
        clock = asyncio.get_running_loop().time
        if key := self._fresh_key(key_id, clock()):
            return key
        async with self._fetching:
            if clock() - self._tried_s >= FETCH_PAUSE_S:
                self._tried_s = clock()
                if keys := await _fetch_keys(self._settings.keys_url):
                    self._keys, self._fetched_s = keys, clock()
        if key := self._fresh_key(key_id, clock()):
            return key
        raise (
            bad_signature()
            if self._fetched_s >= self._tried_s
            else unavailable("AdMob's key server")
        )

    def _fresh_key(self, key_id: int, now_s: float) -> EllipticCurvePublicKey | None:
        return self._keys.get(key_id) if now_s - self._fetched_s < KEYS_FRESH_S else None


def _unit_number(unit_id: str) -> str:
    """Callbacks give only the last part of an id such as ca-app-pub-1234/5678."""
    return unit_id.rpartition("/")[2]


async def _fetch_keys(url: str) -> dict[int, EllipticCurvePublicKey]:
    """Empty if the fetch fails."""
    import httpx  # slow to import, and most stacks show no ads

    try:
        # Plain HTTP is allowed only on loopback, where a proxy has no business.
        client = httpx.AsyncClient(trust_env=url.startswith("https:"))
        async with client, asyncio.timeout(_FETCH_TIMEOUT_S):
            listed = (await client.get(url)).raise_for_status().json()["keys"]
        keys = {int(key["keyId"]): load_der_public_key(b64decode(key["base64"])) for key in listed}
    except (
        httpx.HTTPError,
        TimeoutError,
        ValueError,
        KeyError,
        TypeError,
        UnsupportedAlgorithm,
    ) as error:
        log.warning("cannot fetch AdMob's keys", cause=repr(error))
        return {}
    return {key_id: key for key_id, key in keys.items() if isinstance(key, EllipticCurvePublicKey)}
