"""The client over real gRPC."""

import asyncio
import codecs
import re
import signal
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from random import Random
from subprocess import PIPE

import pytest

from cardhall.bots.fill_seats import fill_seats
from cardhall.bots.runner import Bot
from cardhall.client import connect
from cardhall.eventlog.fairness import entropy_commitment
from cardhall.runtime.rpc.grpc_server import serve_grpc
from cardhall.runtime.rpc.tls import server_credentials
from cardhall.runtime.settings import ServiceSettings
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack
from tests.client.helpers import INSTANT, lay, next_turn
from tests.support.certificates import self_signed
from tests.support.players import Players
from tests.support.refusals import refused
from tests.support.servers import free_port

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
async def stack(tmp_path):
    async with InProcessStack(tmp_path / "data", World(), settings=INSTANT) as stack:
        yield stack


@asynccontextmanager
async def grpc_port(stack, port=0, tls=None):
    server, address = stack.running["gateway"].server, f"127.0.0.1:{port}"
    async with serve_grpc(server, address, request_bytes_max=1 << 16, tls=tls) as bound:
        yield f"127.0.0.1:{bound}"


@asynccontextmanager
async def python(*arguments, cwd=None):
    process = await asyncio.create_subprocess_exec(
        sys.executable, *arguments, stdout=PIPE, stderr=PIPE, cwd=cwd
    )
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.communicate()


async def test_play_goes_on_through_the_next_gateway_address_when_one_closes(stack):
    port = free_port()
    async with grpc_port(stack) as second, connect(f"127.0.0.1:{port}, {second}") as client:
        async with grpc_port(stack, port):
            await client.sign_in("Asha")
            table = await client.sit(room="trail-arcade")
            await lay(table)
        await lay(table)
        assert (await next_turn(table)).view.moves == 2


async def test_tls_trusts_the_given_authority_and_no_other(stack, tmp_path):
    private, certificate = self_signed()
    ca_file = tmp_path / "ca.pem"
    (pair := tmp_path / "pair.pem").write_bytes(private + certificate)
    tls = server_credentials(ServiceSettings(tls_certificate=pair, tls_key=pair))
    async with grpc_port(stack, tls=tls) as address:
        for saved in (
            certificate,
            codecs.BOM_UTF8 + certificate.replace(b"\n", b"\r\n"),
            certificate.decode().encode("utf-16"),
        ):
            ca_file.write_bytes(saved)
            async with connect(address, ca_file=ca_file) as client:
                assert (await client.sign_in("Asha")).nickname == "Asha"

        ca_file.write_bytes(self_signed("stranger")[1])
        for options in ({"ca_file": ca_file}, {"tls": True}, {}):
            async with connect(address, patience_s=0, **options) as client:
                with refused("UNAVAILABLE"):
                    await client.sign_in("Asha")


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ({"address": "127.0.0.1"}, "host:port"),
        ({"address": "http://127.0.0.1:7380"}, "host:port"),
        ({"address": "127.0.0.1:99999"}, "host:port"),
        ({"address": ""}, "host:port"),
        ({"ca_file": Path("no-such.pem")}, "Cannot read the CA file no-such.pem"),
        ({"ca_file": Path(__file__)}, "holds no certificate"),
    ],
)
async def test_a_bad_address_or_ca_file_is_named_before_any_connection(options, saying):
    with refused("INVALID_REQUEST", saying):
        async with connect(**options):
            pass


@pytest.mark.processes
async def test_the_example_in_the_docs_plays_a_hand_against_a_bot(stack, tmp_path):
    example = re.search(r"```python\n(.*?)```", (DOCS / "python-client.md").read_text(), re.S)[1]
    async with grpc_port(stack) as address, Players(stack) as players:
        players.background(fill_seats(stack.channel(), World(), wait_ms=0, pause_s=None))
        async with python("-c", example.replace("127.0.0.1:7350", address), cwd=tmp_path) as run:
            printed, errors = await run.communicate()

    assert (run.returncode, errors) == (0, b"")
    (receipt,) = (tmp_path / "receipts").iterdir()
    assert b"moves are open" in printed
    assert printed.decode().endswith(f"Kept a receipt of hand {receipt.name.split('.')[0]}\n")


def test_the_commitment_in_the_docs_is_right():
    assert entropy_commitment("h_1", "p_1", bytes(32)).hex() in (DOCS / "clients.md").read_text()


@pytest.mark.processes
async def test_the_bots_command_fills_seats_until_it_is_stopped(stack):
    async with grpc_port(stack) as address, connect(address) as client:
        options = ("--gateway", address, "--wait-ms", "0", "--no-pauses")
        async with python("-m", "cardhall.cli", "bots", *options) as bots:
            assert (await bots.stdout.readline()).startswith(b"ready")
            await client.sign_in("Asha")
            table = await client.sit(room="thirty-hearts", allow_bots=True)
            await next_turn(table)

            bots.send_signal(signal.SIGINT)
            notice = b"Without --bot-key-file, these bots are not refilled.\n"
            assert await bots.communicate() == (b"", notice)
        assert bots.returncode == 0
        async with asyncio.timeout(10):  # they have left, so nobody waits for their clocks
            await Bot(client, Random(1)).play(table, lambda view: False)
        assert not table.view.seatings


@pytest.mark.processes
async def test_the_bots_command_says_so_when_no_gateway_answers(stack):
    async with grpc_port(stack) as address:
        pass
    async with python("-m", "cardhall.cli", "bots", "--gateway", address) as bots:
        _, errors = await bots.communicate()
    assert bots.returncode == 2
    assert errors.decode().startswith(f"cardhall: no gateway answers at {address}.")
    assert errors.count(b"\n") == 1
