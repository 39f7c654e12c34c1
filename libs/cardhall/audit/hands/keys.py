"""The public keys whose signatures an audit trusts, and parsing those that an auditor pins."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from cardhall.api.table.v1.events_pb2 import SealKey
from cardhall.audit.failures import CheckFailed, Unreadable
from cardhall.audit.formats.plain_json import iso_time
from cardhall.audit.formats.read_json import read_text
from cardhall.eventlog.fairness import key_id
from cardhall.refusals import quoted

#: Table processes take up a new key one by one, so the old one may sign for this long after.
HANDOVER_MS = 300_000

_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"
#: A retired key in the two forms that `cardhall keys` prints: a table's row, and a JSON object.
_RETIRED_KEYS = (
    re.compile(rf"{_TIME}[ \t]+(?P<until>{_TIME})[ \t]+(?P<key>[0-9a-fA-F]{{64}})\b"),
    re.compile(
        rf'\{{(?=[^{{}}]*"until"\s*:\s*"(?P<until>{_TIME})")[^{{}}]*"(?P<key>[0-9a-fA-F]{{64}})"'
    ),
)
_HEX_KEY = re.compile(r"\b[0-9a-fA-F]{64}\b")
_PEM_KEY = re.compile(r"-----BEGIN PUBLIC KEY-----.*?-----END PUBLIC KEY-----", re.DOTALL)


class TrustedKeys(NamedTuple):
    """The Ed25519 public keys against which commitments and seals are checked."""

    #: Ids are worked out from the keys, never taken on trust.
    by_id: dict[str, bytes]
    #: The auditor chose them. Otherwise they came with the records that they vouch for.
    pinned: bool
    #: When each key that is known to be retired was replaced, by id.
    retired_ms: Mapping[str, int] = {}

    @classmethod
    def of(cls, public_keys: Iterable[bytes], *, pinned: bool) -> "TrustedKeys":
        return cls({key_id(key): key for key in public_keys}, pinned)

    @classmethod
    def as_claimed(cls, keys: Iterable[SealKey]) -> "TrustedKeys":
        keys = list(keys)
        return cls.of((key.public_key for key in keys), pinned=False).dated_by(keys)

    def dated_by(self, published: Iterable[SealKey]) -> "TrustedKeys":
        """Adds a stack's word on when each key was replaced, where the auditor gave no date."""
        dated = sorted((key for key in published if key.created_ms), key=lambda key: key.created_ms)
        claimed = {key_id(key.public_key): newer.created_ms for key, newer in pairwise(dated)}
        return self._replace(retired_ms={**claimed, **self.retired_ms})

    def check_in_use(self, what: str, signer: str, time_ms: int) -> None:
        if (retired_ms := self.retired_ms.get(signer)) and time_ms > retired_ms + HANDOVER_MS:
            problem = f"{what} is dated after its key {signer} was retired"
            raise CheckFailed(problem, f"by {iso_time(retired_ms)}", iso_time(time_ms))

    def check(self, what: str, signer: str, signature: bytes, statement: bytes) -> None:
        if signer not in self.by_id:
            problem = (
                f"{what} is signed by a key that is not {'pinned' if self.pinned else 'known'}"
            )
            raise CheckFailed(problem, " or ".join(self.by_id) or "no key", quoted(signer))
        try:
            Ed25519PublicKey.from_public_bytes(self.by_id[signer]).verify(signature, statement)
        except (InvalidSignature, ValueError):
            raise CheckFailed(f"the signature on {what} is false") from None


def pinned_keys(given: Iterable[str]) -> TrustedKeys:
    """Each is a public key in hex, or a file of them: what `cardhall keys` prints, or PEM."""
    keys: list[bytes] = []
    retired_ms: dict[str, int] = {}
    for each in given:
        found, dates = _keys_in(each)
        keys += found
        retired_ms |= dates
    return TrustedKeys.of(keys, pinned=True)._replace(retired_ms=retired_ms)


def _keys_in(given: str) -> tuple[list[bytes], dict[str, int]]:
    """The keys, and by id when those that have an end date were retired."""
    if _HEX_KEY.fullmatch(given.strip()):
        return [bytes.fromhex(given.strip())], {}
    path = Path(given)
    if re.fullmatch(r"[0-9a-fA-F]{8,}", given.strip()) and not path.exists():
        raise Unreadable(
            f"{quoted(given)} is not a public key, which has 64 hex digits (its id has 16). "
            "`cardhall keys` prints both."
        )
    text = re.sub(r"#[^\r\n]*", "", read_text(path))
    if "PRIVATE KEY" in text:
        raise Unreadable(
            f"{path} is a private key. Pin the public one that `cardhall keys` prints."
        )
    if re.search(r'"cardhall-(hand|receipt)"', text):
        raise Unreadable(f"{path} is a hand or a receipt, which cannot vouch for its own key")
    keys = [bytes.fromhex(key) for key in _HEX_KEY.findall(text)]
    keys += [_from_pem(path, pem) for pem in _PEM_KEY.findall(text)]
    if not keys:
        raise Unreadable(f"{path} holds no public key. Save what `cardhall keys` prints.")
    try:
        return keys, {
            key_id(bytes.fromhex(row["key"])): int(datetime.fromisoformat(row["until"]).timestamp())
            * 1000
            for pattern in _RETIRED_KEYS
            for row in pattern.finditer(text)
        }
    except ValueError:
        raise Unreadable(f"{path} gives a key a date that does not exist") from None


def _from_pem(path: Path, pem: str) -> bytes:
    try:
        key = load_pem_public_key(
            "\n".join(filter(None, map(str.strip, pem.splitlines()))).encode()
        )
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise Unreadable(f"{path} holds a key that is not an Ed25519 public key")
    return key.public_bytes_raw()
