"""The public keys whose signatures an audit trusts, and parsing those that an auditor pins."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

from cardhall.api.table.v1.events_pb2 import SealKey
from cardhall.audit.failures import CheckFailed, Unreadable
from cardhall.audit.formats.read_json import read_text
from cardhall.eventlog.fairness import key_id
from cardhall.refusals import quoted

_HEX_KEY = re.compile(r"\b[0-9a-fA-F]{64}\b")
_PEM_KEY = re.compile(r"-----BEGIN PUBLIC KEY-----.*?-----END PUBLIC KEY-----", re.DOTALL)


class TrustedKeys(NamedTuple):
    """The Ed25519 public keys against which commitments and seals are checked."""

    #: Ids are worked out from the keys, never taken on trust.
    by_id: dict[str, bytes]
    #: The auditor chose them. Otherwise they came with the records that they vouch for.
    pinned: bool

    @classmethod
    def of(cls, public_keys: Iterable[bytes], *, pinned: bool) -> "TrustedKeys":
        return cls({key_id(key): key for key in public_keys}, pinned)

    @classmethod
    def as_claimed(cls, keys: Iterable[SealKey]) -> "TrustedKeys":
        return cls.of((key.public_key for key in keys), pinned=False)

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
    return TrustedKeys.of((key for each in given for key in _keys_in(each)), pinned=True)


def _keys_in(given: str) -> list[bytes]:
    if _HEX_KEY.fullmatch(given.strip()):
        return [bytes.fromhex(given.strip())]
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
    return keys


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
