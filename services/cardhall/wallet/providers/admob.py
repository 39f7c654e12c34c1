"""AdMob's server-side verification: an ECDSA signature by one of Google's rotating keys."""

import asyncio
import binascii
import json
import math
import re
from base64 import b64decode, urlsafe_b64decode
from contextlib import suppress
from functools import cached_property
from ssl import SSLContext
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

#: The longest that Google allows.
KEYS_KEPT_S = 24 * 3600
_REFRESH_EVERY_S = 3600
#: However many callbacks name an unknown key, Google is asked no more often than this.
FETCH_PAUSE_S = 10
#: The same after a failed fetch. Google repeats a callback five times, a second apart.
RETRY_PAUSE_S = 0.5
_RETRY_PAUSE_MAX_S = 60
_FETCH_TIMEOUT_S = 3
_KEYS_BYTES_MAX = 256 << 10

_SIGNED_QUERY = re.compile(rb"(.+)&signature=([\w-]+)=*&key_id=(\d{1,19})", re.DOTALL)


class AdMob:
    """Verifies reward callbacks, with a cache of Google's public keys."""

    def __init__(self, settings: Rewarded) -> None:
        self._settings = settings
        self._keys: dict[int, EllipticCurvePublicKey] = {}
        self._fetched_s = self._tried_s = -math.inf
        self._last_fetch_failed = True
        self._fetching = asyncio.Lock()

    async def keep_keys_fresh(self) -> None:
        """Fetches the keys at start and every hour, with exponential backoff after a failure."""
        pause_s = RETRY_PAUSE_S
        while True:
            await self._fetch_if_due()
            if self._last_fetch_failed:
                await asyncio.sleep(pause_s)
                pause_s = min(2 * pause_s, _RETRY_PAUSE_MAX_S)
            else:
                await asyncio.sleep(_REFRESH_EVERY_S)
                pause_s = RETRY_PAUSE_S

    async def reward(self, query: bytes) -> Reward | None:
        """None for a genuine callback that rewards nobody here, such as the console's test."""
        signed = await self._signed_text(query)
        pairs = (pair.partition("=") for pair in signed.decode(errors="replace").split("&"))
        fields = unique_fields((name, value) for name, _, value in pairs)
        # The same keys sign for every publisher, so the ad unit has to be ours.
        ours = _unit_number(fields.get("ad_unit", "")) == _unit_number(self._settings.unit_id)
        if not (ours and fields.get("user_id")):
            return None
        return reward_from("admob", fields, "reward_amount")

    async def _signed_text(self, query: bytes) -> bytes:
        """Google signs the query after decoding, so only that form may be believed.

        It sends a space as `+` or as `%20`, so a `+` is tried both as a space and as itself.
        """
        if len(query) > QUERY_BYTES_MAX:
            raise bad_signature()
        for encoded in dict.fromkeys((query.replace(b"+", b" "), query)):
            if parts := _SIGNED_QUERY.fullmatch(unquote_to_bytes(encoded)):
                signed, signature, key_id = parts.groups()
                key = await self._key(int(key_id))
                with suppress(InvalidSignature, binascii.Error):
                    key.verify(urlsafe_b64decode(signature + b"=="), signed, ECDSA(SHA256()))
                    return signed
        raise bad_signature()

    async def _key(self, key_id: int) -> EllipticCurvePublicKey:
        if not self._kept_key(key_id):
            await self._fetch_if_due()
        if key := self._kept_key(key_id):
            return key
        raise unavailable("AdMob's key server") if self._last_fetch_failed else bad_signature()

    def _kept_key(self, key_id: int) -> EllipticCurvePublicKey | None:
        age_s = asyncio.get_running_loop().time() - self._fetched_s
        return self._keys.get(key_id) if age_s < KEYS_KEPT_S else None

    async def _fetch_if_due(self) -> None:
        """Whoever comes during a fetch waits for that one, and makes no other."""
        clock = asyncio.get_running_loop().time
        async with self._fetching:
            pause_s = RETRY_PAUSE_S if self._last_fetch_failed else FETCH_PAUSE_S
            if clock() - self._tried_s < pause_s:
                return
            keys = {}
            try:
                keys = await _fetch_keys(self._settings.keys_url, self._tls_context)
            finally:
                self._tried_s, self._last_fetch_failed = clock(), not keys
            if keys:
                self._keys, self._fetched_s = keys, clock()

    @cached_property
    def _tls_context(self) -> SSLContext:
        """Made once, since reading the authorities blocks the event loop."""
        import httpx

        return httpx.create_ssl_context()


def _unit_number(unit_id: str) -> str:
    """Callbacks give only the last part of an id such as ca-app-pub-1234/5678."""
    return unit_id.rpartition("/")[2]


async def _fetch_keys(url: str, tls: SSLContext) -> dict[int, EllipticCurvePublicKey]:
    """Empty if the fetch fails."""
    import httpx  # slow to import, and most stacks show no ads

    try:
        # Plain HTTP is allowed only on loopback, where a proxy has no business.
        client = httpx.AsyncClient(verify=tls, trust_env=url.startswith("https:"))
        body = b""
        async with client, asyncio.timeout(_FETCH_TIMEOUT_S), client.stream("GET", url) as response:
            async for chunk in response.raise_for_status().aiter_bytes():
                body += chunk
                if len(body) > _KEYS_BYTES_MAX:
                    raise ValueError("the answer is too long for a list of keys")
        listed = json.loads(body)["keys"]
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
