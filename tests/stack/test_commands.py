"""`up`, `serve` and `protos`, as an operator runs them."""

import asyncio
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from cardhall.client import connect
from cardhall.runtime.settings import SERVICES
from tests.support.commands import CARDHALL, cardhall, complaint
from tests.support.waiting import until

pytestmark = pytest.mark.processes

ANY_PORTS = ["--port", "0", "--http-port", "0"]


def children(pid):
    listing = subprocess.run(
        ["ps", "-ww", "-eo", "pid=,ppid=,args="], capture_output=True, text=True
    )
    rows = (line.split(None, 2) for line in listing.stdout.splitlines())
    return {int(child): command for child, parent, command in rows if int(parent) == pid}


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


@asynccontextmanager
async def up(data, *options, **variables):
    process = await asyncio.create_subprocess_exec(
        *(*CARDHALL, "up", "--data", str(data), *ANY_PORTS, *options),
        env=os.environ | variables,
        stdout=subprocess.PIPE,
    )
    try:
        ready = (await process.stdout.readline()).decode()
        assert ready.startswith("ready")
        yield process, dict(re.findall(r"(\w+)=(\S+)", ready))
    finally:
        if process.returncode is None:
            process.kill()
        await process.communicate()


async def test_up_restarts_a_service_that_dies_and_stops_all_on_ctrl_c(tmp_path):
    async with up(tmp_path) as (process, ready):
        started = children(process.pid)
        assert (len(started), ready["bus"]) == (6, "nats")
        assert "is in use by a running stack" in complaint(cardhall("up", "--data", tmp_path))
        assert "is in use by a running table" in complaint(
            cardhall("serve", "table", "--data", tmp_path)
        )
        (gateway,) = [pid for pid, command in started.items() if "serve gateway" in command]
        os.kill(gateway, signal.SIGKILL)
        async with connect(ready["grpc"]) as client:
            assert (await client.sign_in("Asha")).nickname == "Asha"
        running = children(process.pid)
        process.send_signal(signal.SIGINT)
        assert await process.wait() == 0
        assert not [pid for pid in running if is_alive(pid)]
        assert not (tmp_path / "stack.json").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tie a child to its parent")
async def test_a_killed_supervisor_leaves_no_process_behind(tmp_path):
    async with up(tmp_path) as (process, _):
        running = children(process.pid)
        process.kill()
        await until(lambda: running and not any(map(is_alive, running)))


async def test_without_a_nats_server_all_runs_in_one_process(tmp_path):
    async with up(tmp_path, "--bots", PATH="") as (process, ready):
        assert (ready["bus"], children(process.pid)) == ("embedded", {})
        async with connect(ready["grpc"]) as client:
            await client.sign_in("Asha")
            table = await client.sit(room="rummy-novice", allow_bots=True)
            await until(lambda: any(seating.player.bot for seating in table.view.seatings))
        process.terminate()
        assert await process.wait() == 0


@pytest.mark.parametrize("option", ["--port", "--http-port"])
def test_a_taken_port_gets_complaint(tmp_path, option):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        line = complaint(cardhall("up", "--data", tmp_path, *ANY_PORTS, option, port))
    assert f"127.0.0.1:{port}: address already in use" in line


@pytest.mark.parametrize(
    ("service", "variables", "saying"),
    [
        ("dealer", {}, "there is no service 'dealer'"),
        ("wallet", {"CARDHALL_LISTEN": "0.0.0.0:7352"}, "beyond loopback, without TLS"),
        ("wallet", {"CARDHALL_TLS_KEY": "key.pem"}, "must be set together"),
        ("table", {"CARDHALL_DATABASE_URL": "mysql://x"}, "must begin with postgresql://"),
    ],
)
def test_serve_names_a_wrong_setting(tmp_path, service, variables, saying):
    assert saying in complaint(cardhall("serve", service, "--data", tmp_path, **variables))


def test_protos_writes_files_that_compile(tmp_path):
    files = json.loads(cardhall("protos", "--out", tmp_path, "--json").stdout)["files"]
    assert "cardhall/api/gateway/v1/play.proto" in files
    subprocess.run([Path(sys.executable).with_name("buf"), "build"], cwd=tmp_path, check=True)


def test_the_wheel_holds_all_that_a_stack_needs(tmp_path):
    checkout, site = Path(__file__).parents[2], tmp_path / "site"
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=checkout, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "zipfile", "-e", wheel, site], check=True)
    # -S leaves out the editable install, which would supply whatever the wheel lacks.
    path = os.pathsep.join([str(site), *(each for each in sys.path if "site-packages" in each)])

    def installed(*arguments):
        command = [sys.executable, "-Sm", "cardhall.cli", *arguments, "--json"]
        environment = {"PYTHONPATH": path, "PATH": ""}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    report = installed("demo", "--hands", "1")
    assert (report["bus"], report["verified"], report["balanced"]) == ("embedded", 1, True)
    assert installed("protos", "--out", "protos")["files"]
    assert (site / "cardhall/gateway/static/index.html").is_file()


@pytest.mark.parametrize("service", SERVICES)
def test_a_service_starts_without_what_only_others_need(service, tmp_path):
    """A bad setting stops it after the imports."""
    run = cardhall(
        "serve", service, "--data", tmp_path, CARDHALL_LOG_LEVEL="loud", PYTHONPROFILEIMPORTTIME="1"
    )
    imported = set(re.findall(r"\| +([\w.]+)$", run.stderr, re.MULTILINE))
    assert "cardhall.runtime.process.host" in imported
    others = {f"cardhall.{other}" for other in SERVICES if other != service}
    assert not imported & {*others, "cardhall.bots", "rich.console", "asyncpg", "openskill"}
