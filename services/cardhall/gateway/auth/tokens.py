"""Signs and reads JWTs. Expiry and revocation are checked in authentication.py."""

from typing import Any, NamedTuple

import jwt

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.refusals import Reason, Refused
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.world import World

#: Two keys, so that replacing the staff's signs no player out.
PLAYER_KEY, STAFF_KEY = "player-token-key", "staff-token-key"
_ALGORITHM = "HS256"


class Identity(NamedTuple):
    """The claims of a verified access token."""

    #: A player's id, or an auditor's or operator's name.
    subject: str
    role: Role.ValueType
    bot: bool
    #: Empty for auditors and operators.
    session_id: str
    expires_at_ms: int
    house_bot: bool = False

    @property
    def limit_key(self) -> str:
        """The key for rate and stream limits. A staff name never collides with a player's id."""
        return self.subject if self.session_id else f"staff {self.subject}"


class TokenSigner:
    """Issues access and refresh tokens, and verifies their signatures."""

    def __init__(self, secrets: SecretStore, world: World) -> None:
        self._keys = {name: secrets.get(name) for name in (PLAYER_KEY, STAFF_KEY)}
        self._world = world

    def for_staff(self, name: str, role: Role.ValueType, lifetime_ms: int) -> str:
        return self.access(Identity(name, role, False, "", self._world.now_ms() + lifetime_ms))

    def access(self, identity: Identity) -> str:
        claims = {
            "aud": "access",
            "sub": identity.subject,
            "role": identity.role,
            "bot": identity.bot,
            "sid": identity.session_id,
            "exp": identity.expires_at_ms / 1000,
        }
        if identity.house_bot:
            claims["house"] = True
        return self._sign(claims, PLAYER_KEY if identity.role == Role.ROLE_PLAYER else STAFF_KEY)

    def refresh(self, player_id: str, session_id: str) -> str:
        return self._sign({"aud": "refresh", "sub": player_id, "sid": session_id}, PLAYER_KEY)

    def read_access(self, token: str) -> Identity:
        key_name, claims = self._read(token, "access")
        role = claims["role"] if key_name == STAFF_KEY else Role.ROLE_PLAYER
        expires_at_ms, house_bot = round(claims["exp"] * 1000), "house" in claims
        return Identity(claims["sub"], role, claims["bot"], claims["sid"], expires_at_ms, house_bot)

    def read_refresh(self, token: str) -> tuple[str, str]:
        """The ids of the player and the session."""
        _, claims = self._read(token, "refresh")
        return claims["sub"], claims["sid"]

    def _sign(self, claims: dict[str, Any], key_name: str) -> str:
        return jwt.encode(claims, self._keys[key_name], _ALGORITHM, {"kid": key_name})

    def _read(self, token: str, use: str) -> tuple[str, dict[str, Any]]:
        try:
            key_name = jwt.get_unverified_header(token)["kid"]
            # Expiry is checked by the authenticator, against the world's clock.
            return key_name, jwt.decode(
                token, self._keys[key_name], [_ALGORITHM], {"verify_exp": False}, audience=use
            )
        except (jwt.InvalidTokenError, KeyError, RecursionError):
            message = f"This is not one of this server's {use} tokens. Sign in again."
            raise Refused(Reason.REASON_UNAUTHENTICATED, message) from None
