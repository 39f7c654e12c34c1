"""The operator's credential for house bots, which are the only accounts that are refilled."""

import hmac
from hashlib import sha256

import structlog

from cardhall.refusals import Reason, Refused
from cardhall.runtime.secrets import BOT_KEY, SecretStore

log = structlog.get_logger()


class BotKey:
    """Checks the key at sign-up. Accounts keep its hash, so replacing it demotes them all."""

    def __init__(self, secrets: SecretStore) -> None:
        self._hash = ""
        try:
            self._hash = _hash_of(secrets.get(BOT_KEY))
        except OSError as error:  # a read-only folder without the key must not stop all play
            log.warning("no bot is refilled: run `cardhall secrets`", cause=str(error))

    def checked_hash(self, key: str) -> str | None:
        """What to store with a new account: None without a key. Refuses a wrong one."""
        if not key:
            return None
        if not hmac.compare_digest(_hash_of(key), self._hash):
            message = f"That is not this stack's bot key. Copy `{BOT_KEY}` from its secrets."
            raise Refused(Reason.REASON_FORBIDDEN, message)
        return self._hash

    def is_current(self, stored_hash: str | None) -> bool:
        return stored_hash == self._hash


def _hash_of(key: str) -> str:
    return sha256(key.strip().encode()).hexdigest()
