import pytest

from tests.runtime.rpc.echo_server import client_of, echo_server, raw_channel


@pytest.fixture
async def echo():
    async with echo_server() as echo:
        yield echo


@pytest.fixture
async def client(echo):
    async with client_of(echo.address) as client:
        yield client


@pytest.fixture
async def channel(echo):
    async with raw_channel(echo.address) as channel:
        yield channel
