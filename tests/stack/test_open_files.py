"""A gateway process under a low limit on open files."""

import asyncio
import resource
import socket
import sys
from contextlib import ExitStack, asynccontextmanager

import httpx
import pytest

from cardhall.client import connect
from cardhall.runtime.settings import split_address
from cardhall.stack.ports import Ports
from tests.gateway.harness import METHODS
from tests.support.waiting import until

pytestmark = pytest.mark.processes

SOCKETS = 1_050
PORTS = ("listen", "http_listen", "metrics_listen")


@pytest.fixture(autouse=True)
def files_for_the_test():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4_096), hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@asynccontextmanager
async def gateway(data, ulimit):
    """Yields its ports by name, and its log."""
    free, log = Ports(), data / "log"
    ports = {name: split_address(free.free())[1] for name in PORTS}
    settings = [f"CARDHALL_{name.upper()}=127.0.0.1:{port}" for name, port in ports.items()]
    nobody = free.free()
    settings += [f"CARDHALL_NATS_URL=nats://{nobody}", f"CARDHALL_TABLE_ADDRESS={nobody}"]
    serve = [sys.executable, "-m", "cardhall.cli", "serve", "gateway", "--data", str(data)]
    with log.open("w") as output:
        process = await asyncio.create_subprocess_exec(
            "sh", "-c", f'ulimit {ulimit} && exec env "$@"', "sh", *settings, *serve, stderr=output
        )
    try:
        await until(lambda: "serving" in log.read_text(), timeout_s=60)
        yield ports, log
    finally:
        process.kill()
        await process.wait()


def silent_sockets(port):
    sockets = ExitStack()
    for _ in range(SOCKETS):
        sockets.enter_context(socket.create_connection(("127.0.0.1", port)))
    return sockets


async def sign_in_by_grpc(ports):
    async with connect(f"127.0.0.1:{ports['listen']}", patience_s=0) as client:
        await client.sign_in("Asha")


async def sign_in_by_http(ports):
    url = f"http://127.0.0.1:{ports['http_listen']}{METHODS['AccountService/SignIn'].path}"
    async with httpx.AsyncClient(trust_env=False) as http:
        assert (await http.post(url, json={"nickname": "Mei", "retryKey": "k" * 22})).is_success


async def test_silent_sockets_past_the_soft_limit_keep_nobody_out(tmp_path):
    async with gateway(tmp_path, "-Sn 1024") as (ports, _):
        for port in ports.values():
            with silent_sockets(port):
                await sign_in_by_http(ports)
                await sign_in_by_grpc(ports)


async def test_under_a_hard_limit_one_port_leaves_files_for_the_others_and_it_is_logged(tmp_path):
    async with gateway(tmp_path, "-n 1024") as (ports, log):
        with silent_sockets(ports["http_listen"]):
            await sign_in_by_http(ports)
            await sign_in_by_grpc(ports)
        with silent_sockets(ports["listen"]):
            await until(lambda: "short of open files" in log.read_text(), timeout_s=8)
            await sign_in_by_http(ports)
