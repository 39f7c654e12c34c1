"""The OCSP check of Apple's certificates. Apple's library makes it, and this amends two things.

The library reports an answer such as `tryLater` as a bad signature. And it caches by the whole
chain as sent, though it never reads the root, so any sender could fill that cache and have Apple
asked again.
"""

import threading
import time
from contextlib import suppress

import httpx
from appstoreserverlibrary.signed_data_verifier import (
    VerificationException,
    VerificationStatus,
    _ChainVerifier,
)
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509 import ocsp
from cryptography.x509.oid import AuthorityInformationAccessOID
from OpenSSL.crypto import X509

_VERDICT_KEPT_S = 15 * 60
_FAILURE_KEPT_S = 1
_TIMEOUT_S = 5
_RETRY = VerificationStatus.RETRYABLE_VERIFICATION_FAILURE


class ChainVerifier(_ChainVerifier):
    """Verifies a chain, and asks about each certificate once for all threads."""

    def __init__(self, roots: list[bytes]) -> None:
        super().__init__(roots)
        self._asking = threading.Lock()
        #: Each status and its expiry. Only what Apple issued gets this far, which bounds it.
        self._statuses: dict[bytes, tuple[VerificationStatus, float]] = {}

    def put_verified_public_key(self, certificates: list[str], verified_public_key: str) -> None:
        """Leaves the library's cache empty."""

    def check_ocsp_status(self, cert: X509, issuer: X509, root: X509) -> None:
        key = cert.to_cryptography().tbs_certificate_bytes
        if not self._is_known(key):
            with self._asking:
                if not self._is_known(key):
                    status = self._ask(cert, issuer, root)
                    kept_s = _FAILURE_KEPT_S if status == _RETRY else _VERDICT_KEPT_S
                    self._statuses[key] = status, time.monotonic() + kept_s
        status, _ = self._statuses[key]
        if status != VerificationStatus.OK:
            raise VerificationException(status)

    def _is_known(self, key: bytes) -> bool:
        return key in self._statuses and time.monotonic() < self._statuses[key][1]

    def _ask(self, cert: X509, issuer: X509, root: X509) -> VerificationStatus:
        try:
            super().check_ocsp_status(cert, issuer, root)
        except Exception as error:  # a garbled answer raises whatever the library's parsers do
            answered = isinstance(error, VerificationException) and error.status != _RETRY
            if answered and _is_revoked(cert.to_cryptography(), issuer.to_cryptography()):
                return VerificationStatus.INVALID_CERTIFICATE
            return _RETRY
        return VerificationStatus.OK


def _is_revoked(certificate: x509.Certificate, issuer: x509.Certificate) -> bool:
    """Asks again, since the library hides the answer. Unverified: it only chooses the refusal."""
    request = ocsp.OCSPRequestBuilder().add_certificate(certificate, issuer, SHA256()).build()
    access = certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value
    for each in access:
        if each.access_method == AuthorityInformationAccessOID.OCSP:
            with suppress(httpx.HTTPError, ValueError):
                answer = httpx.post(
                    each.access_location.value,
                    content=request.public_bytes(Encoding.DER),
                    headers={"content-type": "application/ocsp-request"},
                    timeout=_TIMEOUT_S,
                )
                status = ocsp.load_der_ocsp_response(answer.content).certificate_status
                return status == ocsp.OCSPCertStatus.REVOKED
    return False
