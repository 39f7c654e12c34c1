"""Verifies the JWTs with which a studio signs in players of its own account system."""

from contextlib import suppress
from typing import Any, NamedTuple

import jwt

from cardhall.gateway.auth.studio_keys import read_studio_keys
from cardhall.gateway.settings import Settings
from cardhall.refusals import Reason, Refused

_CLOCK_SKEW_S = 60
_SUBJECT_MAX = 255


class StudioPlayer(NamedTuple):
    """The player that a studio's token names."""

    id: str
    nickname: str


class Studio:
    """Verifies a studio's tokens against the keys in the setting `studio_key`."""

    def __init__(self, settings: Settings) -> None:
        self._keys = read_studio_keys(settings.studio_key) if settings.studio_key else []
        self._audience = settings.studio_audience
        self._issuer = settings.studio_issuer or None

    def player_in(self, token: str, now_ms: int) -> StudioPlayer:
        if not self._keys:
            message = "This server takes no studio tokens. Its operator can set studio_key."
            raise Refused(Reason.REASON_NOT_ENABLED, message)
        try:
            claims = self._claims(token.strip())
        except (jwt.PyJWTError, RecursionError) as error:
            raise _wrong(f"is not valid ({str(error)[:80]!r})") from None
        subject, begins_s, ends_s = claims["sub"], claims.get("nbf", 0), claims["exp"]
        if not (isinstance(begins_s, int | float) and isinstance(ends_s, int | float)):
            raise _wrong("has an exp or nbf that is not a number")
        now_s = now_ms // 1000
        if not (begins_s <= now_s + _CLOCK_SKEW_S and now_s - _CLOCK_SKEW_S < ends_s):
            raise _wrong("has expired, or is not valid yet")
        if not (0 < len(subject) <= _SUBJECT_MAX and subject.isprintable()):
            raise _wrong(f"needs a sub of 1 to {_SUBJECT_MAX} printable characters")
        return StudioPlayer(subject, str(claims.get("nickname") or claims.get("name") or ""))

    def _claims(self, token: str) -> dict[str, Any]:
        """Verified by whichever key signed it. The caller checks times, by the world's clock."""
        for key, algorithms in self._keys:
            with suppress(jwt.InvalidSignatureError, jwt.InvalidAlgorithmError):
                return jwt.decode(
                    token,
                    key,
                    algorithms,
                    audience=self._audience,
                    issuer=self._issuer,
                    options={
                        "require": ["sub", "aud", "exp"],
                        "verify_exp": False,
                        "verify_nbf": False,
                        "verify_iat": False,
                    },
                )
        raise _wrong("is not signed by a key that this server knows")


def _wrong(fault: str) -> Refused:
    return Refused(Reason.REASON_WRONG_CREDENTIALS, f"The studio token {fault}. Get a new one.")
