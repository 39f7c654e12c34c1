import pytest

from cardhall.runtime.rpc import tls
from cardhall.runtime.settings import ServiceSettings
from tests.runtime.rpc.rig import parrot_at, peer_of
from tests.support.certificates import self_signed


@pytest.fixture
async def parrot():
    async with parrot_at() as parrot:
        yield parrot


@pytest.fixture
async def peer(parrot):
    async with peer_of(parrot) as peer:
        yield peer


@pytest.fixture
def contexts(tmp_path):
    """A server's TLS, and that of a client who trusts it."""
    (pair := tmp_path / "pair.pem").write_bytes(b"".join(self_signed()))
    settings = ServiceSettings(tls_certificate=pair, tls_key=pair, tls_authority=pair)
    return tls.grpc_context(settings), tls.peer_context(settings)
