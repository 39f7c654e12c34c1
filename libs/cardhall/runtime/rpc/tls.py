"""TLS certificates, and the rule that nothing listens in the clear beyond loopback by accident."""

import ssl

import grpc

from cardhall.runtime.settings import ServiceSettings, SettingsError, is_loopback


def require_safe(settings: ServiceSettings, name: str, address: str) -> None:
    if not (settings.tls_certificate or settings.allow_plaintext or is_loopback(address)):
        raise SettingsError(
            f"{name} is {address}, beyond loopback, without TLS. Set tls_certificate and tls_key, "
            "or allow_plaintext if the network or a proxy in front protects it."
        )


def server_context(settings: ServiceSettings) -> ssl.SSLContext | None:
    if not (settings.tls_certificate or settings.tls_key):
        return None
    if not (settings.tls_certificate and settings.tls_key):
        raise SettingsError("tls_certificate and tls_key must be set together")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(settings.tls_certificate, settings.tls_key, password="")
    except OSError as error:
        raise SettingsError(
            f"cannot use {settings.tls_certificate} and {settings.tls_key} as a PEM certificate "
            f"and its key: {error.strerror}"
        ) from error
    return context


def client_context(settings: ServiceSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.tls_authority)
    except OSError as error:
        message = f"cannot use {settings.tls_authority} as PEM certificates: {error.strerror}"
        raise SettingsError(message) from error


def server_credentials(settings: ServiceSettings) -> grpc.ServerCredentials | None:
    server_context(settings)  # says what is wrong with the files, which grpcio would not
    if not (settings.tls_certificate and settings.tls_key):
        return None
    pair = settings.tls_key.read_bytes(), settings.tls_certificate.read_bytes()
    return grpc.ssl_server_credentials([pair])


def peer_credentials(settings: ServiceSettings) -> grpc.ChannelCredentials | None:
    """Calls to other services are encrypted if there is an authority to check them by."""
    if not settings.tls_authority:
        return None
    client_context(settings)  # says what is wrong with the file, which grpcio would not
    return grpc.ssl_channel_credentials(settings.tls_authority.read_bytes())
