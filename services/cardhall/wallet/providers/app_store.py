"""Checks Apple's signatures with Apple's own library: the chain, the app and the environment."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from cardhall.refusals import Reason, Refused
from cardhall.runtime.rpc import unavailable
from cardhall.runtime.settings import SettingsError, read_text
from cardhall.runtime.threads import ThreadPool
from cardhall.runtime.world import World
from cardhall.wallet.settings import AppStore

if TYPE_CHECKING:
    from appstoreserverlibrary.signed_data_verifier import SignedDataVerifier

T = TypeVar("T")

SIGNED_BYTES_MAX = 65_536
#: The library itself waits 30 s for Apple's revocation check.
VERIFY_TIMEOUT_S = 5
_THREADS, _CALLS_MAX = 2, 256
#: Apple gives the refunded part of a purchase in thousandths of a percent.
WHOLE_SHARE = 100_000


class SignedPurchase(NamedTuple):
    """A transaction that Apple signed."""

    #: The environment and Apple's transaction id.
    id: str
    product_id: str
    quantity: int
    consumable: bool
    #: Empty for one bought outside the app, as with an offer code.
    app_account_token: str
    refunded_share: int


class Notification(NamedTuple):
    """A verified App Store server notification."""

    kind: str
    signed_ms: int
    purchase: SignedPurchase | None


def invalid_receipt(message: str) -> Refused:
    return Refused(Reason.REASON_INVALID_RECEIPT, message)


class AppStoreVerifier:
    """Verifies and decodes signed transactions and notifications."""

    def __init__(self, settings: AppStore | None, world: World) -> None:
        self._verifiers = _verifiers_for(settings) if settings else []
        # Anybody can send a notification, so players' receipts do not queue behind those.
        busy = "Many App Store signatures are being checked just now."
        self._receipt_threads, self._notification_threads = (
            ThreadPool(world, threads=_THREADS, calls_max=_CALLS_MAX, busy=busy) for _ in range(2)
        )

    async def purchase(self, signed_transaction: str) -> SignedPurchase:
        self._require_enabled()
        return await self._purchase(self._receipt_threads, signed_transaction)

    async def _purchase(self, threads: ThreadPool, signed_transaction: str) -> SignedPurchase:
        signed = signed_transaction.strip()
        if not signed:
            message = "There is no transaction. If the purchase is pending, wait for StoreKit's."
            raise invalid_receipt(message)
        found = await self._verify(
            threads, signed, lambda verifier: verifier.verify_and_decode_signed_transaction(signed)
        )
        if not (found.transactionId and found.productId and found.purchaseDate):
            raise invalid_receipt("This is not a completed purchase. Wait until it is.")
        revoked = found.revocationDate is not None
        return SignedPurchase(
            id=f"{found.rawEnvironment}:{found.transactionId}",
            product_id=found.productId,
            quantity=found.quantity or 1,
            consumable=found.rawType == "Consumable",
            app_account_token=(found.appAccountToken or "").lower(),
            refunded_share=(found.revocationPercentage or WHOLE_SHARE) if revoked else 0,
        )

    async def notification(self, body: bytes) -> Notification:
        self._require_enabled()
        try:
            signed = json.loads(body)["signedPayload"]
        except (ValueError, KeyError, TypeError, RecursionError):
            signed = None
        if not isinstance(signed, str):
            message = 'Send a version 2 notification: JSON with a "signedPayload".'
            raise Refused(Reason.REASON_INVALID_REQUEST, message)
        threads = self._notification_threads
        found = await self._verify(
            threads, signed, lambda verifier: verifier.verify_and_decode_notification(signed)
        )
        inner = found.data.signedTransactionInfo if found.data else None
        purchase = await self._purchase(threads, inner) if inner else None
        return Notification(found.rawNotificationType or "", found.signedDate or 0, purchase)

    def _require_enabled(self) -> None:
        if not self._verifiers:
            message = "This server takes no App Store purchases. Its operator can set app_store."
            raise Refused(Reason.REASON_NOT_ENABLED, message)

    async def _verify(
        self, threads: ThreadPool, signed: str, decode: Callable[["SignedDataVerifier"], T]
    ) -> T:
        if len(signed) > SIGNED_BYTES_MAX:
            raise invalid_receipt(f"Signed data is at most {SIGNED_BYTES_MAX:,} bytes long.")
        try:
            async with asyncio.timeout(VERIFY_TIMEOUT_S):
                return await threads.run(lambda: _in_any_environment(self._verifiers, decode))
        except TimeoutError:
            raise _apple_unavailable() from None


def _apple_unavailable() -> Refused:
    return unavailable("Apple, to check its certificates,")


def _in_any_environment(
    verifiers: list["SignedDataVerifier"], decode: Callable[["SignedDataVerifier"], T]
) -> T:
    from appstoreserverlibrary.signed_data_verifier import VerificationException
    from appstoreserverlibrary.signed_data_verifier import VerificationStatus as Status

    for verifier in verifiers:
        try:
            return decode(verifier)
        except VerificationException as failure:
            status = failure.status
        if status == Status.RETRYABLE_VERIFICATION_FAILURE:
            raise _apple_unavailable()
    if status == Status.INVALID_APP_IDENTIFIER:
        raise invalid_receipt("This was signed for another app. Check the bundle id and Apple id.")
    if status == Status.INVALID_ENVIRONMENT:
        raise invalid_receipt("This is from an App Store environment that is not accepted here.")
    raise invalid_receipt("The App Store did not sign this. Send it exactly as Apple gave it.")


def _verifiers_for(settings: AppStore) -> list["SignedDataVerifier"]:
    # Slow to import, and most stacks sell nothing.
    from appstoreserverlibrary.models.Environment import Environment
    from appstoreserverlibrary.signed_data_verifier import SignedDataVerifier

    from cardhall.wallet.providers.revocation import ChainVerifier

    roots = [root for path in settings.root_certificates for root in _read_certificates(path)]
    verifiers = [
        SignedDataVerifier(
            roots,
            settings.online_checks,
            Environment(environment),
            settings.bundle_id,
            settings.app_apple_id,
        )
        for environment in settings.environments
    ]
    chain_verifier = ChainVerifier(roots)
    for verifier in verifiers:
        verifier._chain_verifier = chain_verifier  # the library has no public way to give one
    return verifiers


def _read_certificates(path: Path) -> list[bytes]:
    """Reads DER, as Apple publishes its roots, or PEM. Returns DER."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        raw = path.read_bytes()
        if raw.startswith(b"\x30\x82"):
            certificates = [x509.load_der_x509_certificate(raw)]
        else:
            lines = filter(None, map(str.strip, read_text(path).splitlines()))
            certificates = x509.load_pem_x509_certificates("\n".join(lines).encode())
    except (OSError, ValueError, SettingsError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not a DER or PEM certificate"
        raise SettingsError(f"app_store.root_certificates: cannot read {path}: {cause}") from error
    return [certificate.public_bytes(Encoding.DER) for certificate in certificates]
