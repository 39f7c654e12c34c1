"""Stand-ins for Apple, Google and an offer wall, with keys of their own."""

import asyncio
import hmac
import json
import re
from base64 import b64encode, urlsafe_b64encode
from contextlib import asynccontextmanager, closing, suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import quote_plus, urlencode

import jwt
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from cryptography.x509 import ocsp

BUNDLE_ID = "com.example.trail"
APP_APPLE_ID = 1234567
AD_UNIT = "ca-app-pub-1111/2222"

_INTERMEDIATE_MARK = "1.2.840.113635.100.6.2.1"
_LEAF_MARK = "1.2.840.113635.100.6.11.1"


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


def _name(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _certificate(subject, key, issuer, issuer_key, mark=None, ocsp_url=None):
    authority = subject != "leaf"
    now = datetime.now(UTC)
    usage = x509.KeyUsage(not authority, *[False] * 4, authority, authority, False, False)
    signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key.public_key())
    builder = (
        x509.CertificateBuilder()
        .subject_name(_name(subject))
        .issuer_name(_name(issuer))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.BasicConstraints(authority, None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(signer, critical=False)
    )
    if mark:
        marked = x509.UnrecognizedExtension(x509.ObjectIdentifier(mark), b"\x05\x00")
        builder = builder.add_extension(marked, critical=False)
    if ocsp_url:
        responder = x509.AccessDescription(
            x509.AuthorityInformationAccessOID.OCSP, x509.UniformResourceIdentifier(ocsp_url)
        )
        builder = builder.add_extension(x509.AuthorityInformationAccess([responder]), False)
    return builder.sign(issuer_key, SHA256())


class FakeApple:
    """A chain of three certificates, marked as the App Store's are."""

    def __init__(self, ocsp_url=None):
        root_key, middle_key, self.key = new_key(), new_key(), new_key()
        self.root = _certificate("root", root_key, "root", root_key)
        self.chain = [
            _certificate("leaf", self.key, "middle", middle_key, _LEAF_MARK, ocsp_url),
            _certificate("middle", middle_key, "root", root_key, _INTERMEDIATE_MARK, ocsp_url),
            self.root,
        ]
        self.issuer_keys = [middle_key, root_key]
        self.now_ms = round(datetime.now(UTC).timestamp() * 1000)

    def settings(self, folder, **changes):
        path = folder / "root.cer"
        path.write_bytes(self.root.public_bytes(Encoding.DER))
        return {
            "bundle_id": BUNDLE_ID,
            "app_apple_id": APP_APPLE_ID,
            "root_certificates": [path],
            "online_checks": False,
        } | changes

    def transaction(self, token, **changes):
        payload = {
            "transactionId": "2000000001",
            "bundleId": BUNDLE_ID,
            "environment": "Production",
            "productId": "coins_10",
            "type": "Consumable",
            "quantity": 1,
            "purchaseDate": self.now_ms,
            "appAccountToken": token,
        }
        return self._sign(payload | changes)

    def notification(self, kind, transaction=None, **changes):
        """The body of the POST. Each is signed later than the one before."""
        data = {"bundleId": BUNDLE_ID, "appAppleId": APP_APPLE_ID, "environment": "Production"}
        if transaction:
            data["signedTransactionInfo"] = transaction
        signed = self._sign({"notificationType": kind, "version": "2.0", "data": data | changes})
        return json.dumps({"signedPayload": signed}).encode()

    def refund(self, token, **changes):
        revoked = self.transaction(token, revocationDate=self.now_ms, **changes)
        return self.notification("REFUND", revoked)

    def _sign(self, payload):
        self.now_ms += 1
        stated = {name: value for name, value in payload.items() if value is not None}
        chain = [b64encode(link.public_bytes(Encoding.DER)).decode() for link in self.chain]
        return jwt.encode({"signedDate": self.now_ms} | stated, self.key, "ES256", {"x5c": chain})


class StubHttpServer:
    """Answers every request alike, and counts them. It hangs while `answering` is clear."""

    def __init__(self):
        self.status, self.body, self.requests, self.url = 200, b"", 0, ""
        self.answering = asyncio.Event()
        self.answering.set()

    @asynccontextmanager
    async def serving(self):
        async with await asyncio.start_server(self._answer, "127.0.0.1", 0) as server:
            self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
            try:
                yield self
            finally:
                self.answering.set()

    def body_for(self, request_body):
        return self.body

    async def _answer(self, reader, writer):
        with closing(writer), suppress(ConnectionError, asyncio.IncompleteReadError):
            length = re.search(rb"(?i)content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            request_body = await reader.readexactly(int(length[1]) if length else 0)
            self.requests += 1
            await self.answering.wait()
            body = self.body_for(request_body)
            head = f"HTTP/1.1 {self.status} -\r\ncontent-length: {len(body)}\r\n"
            writer.write(f"{head}connection: close\r\n\r\n".encode() + body)
            await reader.read()


class FakeOcspResponder(StubHttpServer):
    """Answers with `body` if there is one, or else signs `verdict` for the chain of `apple`."""

    apple = None
    verdict = ocsp.OCSPCertStatus.GOOD

    def body_for(self, request_body):
        if self.body:
            return self.body
        chain, now = self.apple.chain, datetime.now(UTC)
        serial = ocsp.load_der_ocsp_request(request_body).serial_number
        place = [link.serial_number for link in chain].index(serial)
        revoked_at = now if self.verdict == ocsp.OCSPCertStatus.REVOKED else None
        period = now, now + timedelta(hours=1)
        return (
            ocsp.OCSPResponseBuilder()
            .add_response(
                *chain[place : place + 2], SHA256(), self.verdict, *period, revoked_at, None
            )
            .responder_id(ocsp.OCSPResponderEncoding.HASH, chain[place + 1])
            .sign(self.apple.issuer_keys[place], SHA256())
            .public_bytes(Encoding.DER)
        )


class FakeAdMob(StubHttpServer):
    """AdMob's key server, and the callbacks that its newest key signs."""

    def __init__(self):
        super().__init__()
        self.key_id = 3_000_000_000
        self.rotate()

    def rotate(self):
        self.key, self.key_id = new_key(), self.key_id + 1
        der = self.key.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        listed = {"keyId": self.key_id, "base64": b64encode(der).decode()}
        self.body = json.dumps({"keys": [listed]}).encode()

    def callback(self, user_id, key=None, quote_via=quote_plus, **changes):
        fields = {
            "ad_network": "5450213213286189855",
            "ad_unit": "2222",
            "reward_amount": 2,
            "reward_item": "Bear coins",
            "timestamp": 1767614400000,
            "transaction_id": "18fa792de1bca816",
            "user_id": user_id,
        } | changes
        pairs = sorted((name, value) for name, value in fields.items() if value)
        query, signed = (
            urlencode(pairs, quote_via=quote_via),
            "&".join(f"{k}={v}" for k, v in pairs),
        )
        signature = (key or self.key).sign(signed.encode(), ec.ECDSA(SHA256()))
        encoded = urlsafe_b64encode(signature).decode().rstrip("=")
        return f"{query}&signature={encoded}&key_id={self.key_id}"


def offer_wall_callback(secret, user_id, coins=5, transaction_id="task-1"):
    query = urlencode({"user_id": user_id, "transaction_id": transaction_id, "coins": coins})
    return f"{query}&signature={hmac.new(secret.encode(), query.encode(), 'sha256').hexdigest()}"
