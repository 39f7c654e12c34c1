"""Keys and certificates of the tests' own."""

from datetime import UTC, datetime
from functools import cache
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.hashes import SHA256


@cache
def rsa_key(owner):
    return rsa.generate_private_key(65537, 2048)


def public_pem(key):
    form = serialization.PublicFormat.SubjectPublicKeyInfo
    return key.public_key().public_bytes(serialization.Encoding.PEM, form)


def private_pem(key):
    form, plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    return key.private_bytes(serialization.Encoding.PEM, form, plain)


def certificate(owner, issuer=None, *, called=None, until_year=2100, encoding="PEM"):
    def named(name):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])

    return (
        x509.CertificateBuilder()
        .subject_name(named(called or owner))
        .issuer_name(named(issuer or called or owner))
        .public_key(rsa_key(owner).public_key())
        .serial_number(1)
        .not_valid_before(datetime(2020, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(until_year, 1, 1, tzinfo=UTC))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(rsa_key(issuer or owner), SHA256())
        .public_bytes(getattr(serialization.Encoding, encoding))
    )


def self_signed(owner="server"):
    """A key and its certificate for 127.0.0.1, both in PEM. All owners claim one name."""
    return private_pem(rsa_key(owner)), certificate(owner, called="cardhall test")
