"""Verifies the JWTs with which a studio signs in players of its own account system."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import jwt
from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from cardhall.gateway.settings import Settings
from cardhall.refusals import Reason, Refused
from cardhall.runtime.settings import SettingsError, read_text

_CLOCK_SKEW_S = 60
_SECRET_MIN = 32
_RSA_BITS_MIN = 2048
_SUBJECT_MAX = 255
_CURVE_ALGORITHMS = {"secp256r1": "ES256", "secp384r1": "ES384", "secp521r1": "ES512"}
#: How RSA, elliptic-curve and Ed25519 keys begin without their PEM lines, as some consoles show
#: them. Taken for a shared secret, such a key would let anybody sign.
_BARE_PUBLIC_KEY = re.compile(r"(MII|MIG|MFk|MFY|MHY|MCow|MEMw)[A-Za-z0-9+/=\n]{50,}")


class StudioPlayer(NamedTuple):
    """The player that a studio's token names."""

    id: str
    nickname: str


def read_pem(path: Path) -> str:
    """The file's text, without the blank lines and indentation that pasting adds."""
    return "\n".join(filter(None, map(str.strip, read_text(path).splitlines())))


def _read_key(path: Path) -> tuple[Any, list[str]]:
    """The key decides the algorithm, so a token cannot choose a weaker one."""
    text = read_pem(path)
    if _BARE_PUBLIC_KEY.fullmatch(text):
        text = f"-----BEGIN PUBLIC KEY-----\n{text}\n-----END PUBLIC KEY-----"
    if "-----BEGIN" not in text:
        if len(text) < _SECRET_MIN or text.startswith(("{", "ssh-")) or "\n" in text:
            raise SettingsError(
                f"studio_key: {path} must hold a PEM public key, or a secret of at least "
                f"{_SECRET_MIN} characters on one line"
            )
        return text, ["HS256"]
    key: object
    try:
        if "BEGIN CERTIFICATE" in text:
            key = x509.load_pem_x509_certificate(text.encode()).public_key()
        else:
            key = load_pem_public_key(text.encode())
    except (ValueError, UnsupportedAlgorithm):
        raise SettingsError(f"studio_key: {path} is not a PEM public key or certificate") from None
    if isinstance(key, rsa.RSAPublicKey) and key.key_size >= _RSA_BITS_MIN:
        return key, ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"]
    if isinstance(key, ec.EllipticCurvePublicKey) and key.curve.name in _CURVE_ALGORITHMS:
        return key, [_CURVE_ALGORITHMS[key.curve.name]]
    if isinstance(key, ed25519.Ed25519PublicKey):
        return key, ["EdDSA"]
    raise SettingsError(
        f"studio_key: {path} must be RSA of {_RSA_BITS_MIN} bits or more, a NIST curve or Ed25519"
    )


class Studio:
    """Verifies a studio's tokens against the key in the setting `studio_key`."""

    def __init__(self, settings: Settings) -> None:
        self._key = _read_key(settings.studio_key) if settings.studio_key else None
        self._audience = settings.studio_audience
        self._issuer = settings.studio_issuer or None

    def player_in(self, token: str, now_ms: int) -> StudioPlayer:
        if not self._key:
            message = "This server takes no studio tokens. Its operator can set studio_key."
            raise Refused(Reason.REASON_NOT_ENABLED, message)
        try:
            claims = jwt.decode(
                token.strip(),
                *self._key,
                audience=self._audience,
                issuer=self._issuer,
                # Times are checked below, against the world's clock.
                options={
                    "require": ["sub", "aud", "exp"],
                    "verify_exp": False,
                    "verify_nbf": False,
                    "verify_iat": False,
                },
            )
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


def _wrong(fault: str) -> Refused:
    return Refused(Reason.REASON_WRONG_CREDENTIALS, f"The studio token {fault}. Get a new one.")
