"""Every import, command, flag, setting, subject and metric in a release's docs still exists.

`make lint` does the same for RPCs and fields, with `buf breaking`.
"""

import asyncio
import inspect
import json
import re
import socket
import ssl
from fnmatch import fnmatchcase
from pathlib import Path
from pkgutil import resolve_name
from string import Template

import httpx
import nats
import pytest
from PIL import ImageFont

import cardhall.client
from cardhall.api.wallet.v1.store_pb2 import GetAdPlacementsRequest, GetCatalogueRequest
from cardhall.client import Client, connect, dial
from tests.compatibility.observing import balance_of
from tests.compatibility.playing import finish_hands, rejoin_all, signed_in
from tests.compatibility.releases import FIXTURES, RELEASES, StoredStack
from tests.compatibility.stacks import up
from tests.support import commands
from tests.support.certificates import self_signed
from tests.support.commands import CARDHALL, complaint, in_this_process, printed, without_settings
from tests.support.servers import free_port
from tests.support.waiting import until

#: What was taken away on purpose. CHANGELOG.md has to name each, in backticks, as it is written
#: here: `cardhall compile`, `cardhall bench --pin`, `cardhall_streams`, `table.tables_max`,
#: `cardhall.client:dial` or `cardhall.leaderboard.rebuilt`.
REMOVED = {"cardhall compile"}

CHANGELOG = Path(__file__).parents[2] / "CHANGELOG.md"


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def documented(release):
    return json.loads((FIXTURES / release / "documented.json").read_text())


@pytest.fixture
def values(tmp_path):
    """For the settings files. `nowhere` is a port that the test holds and does not listen on."""
    key, certificate = self_signed()
    contents = {"key": key, "certificate": certificate, "font": ImageFont.load_default().font_bytes}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        nowhere = f"127.0.0.1:{held.getsockname()[1]}"
        yield {name: tmp_path / name for name in contents} | {"nowhere": nowhere}


def kept(names):
    return [name for name in names if name.partition("{")[0] not in REMOVED]


def write_settings(template, path, values):
    lines = Template(template.read_text()).substitute(values).splitlines()
    path.write_text("\n".join(line for line in lines if line.partition(" =")[0] not in REMOVED))
    return path


def test_the_changelog_names_each_removal():
    assert [name for name in REMOVED if f"`{name}`" not in CHANGELOG.read_text()] == []


def test_imports(documented):
    def imports(name):
        module, _, member = name.partition(":")
        try:
            exec(f"from {module} import {member}", {})
        except ImportError:
            return False
        return True

    assert [name for name in kept(documented["imports"]) if not imports(name)] == []


def has_member(owner, signature):
    """`signature` is as the docs write it: `player`, or `sign_in(nickname, bot=False)`."""
    name, _, arguments = signature.partition("(")
    if not arguments:
        return hasattr(owner, name)
    method = getattr(owner, name, None)
    parameters = inspect.signature(method).parameters if method else None
    return bool(method) and all(each in parameters for each in re.findall(r"(\w+)=", arguments))


def missing_members(documented, **owners):
    return [
        f"{kind}.{signature}"
        for kind, owner in owners.items()
        for signature in documented["client"][kind]
        if not has_member(owner, signature)
    ]


async def test_the_clients_options_and_members(documented, values):
    options = inspect.signature(cardhall.client.connect).parameters
    assert [name for name in documented["client"]["connect"] if name not in options] == []
    async with dial(values["nowhere"]) as channel, Client(channel) as client:
        assert missing_members(documented, Client=client) == []


def test_commands_and_flags(documented, capsys):
    def takes(command, flags):
        # A flag with a value takes the `--help` after it, and the last one ends the command.
        arguments = [word for flag in flags for word in (flag, "--help")]
        return in_this_process(capsys, *command.split()[1:], *arguments, "--help").code == 0

    missing = []
    for command in kept(documented["commands"]):
        flags = documented["commands"][command].split()
        flags = [flag for flag in flags if f"{command} {flag}" not in REMOVED]
        if not takes(command, flags):
            missing.append((command, [flag for flag in flags if not takes(command, [flag])]))
    assert missing == []
    assert not takes("cardhall up", ["--no-such-flag"])
    assert not takes("cardhall audit no-such-command", [])


@pytest.mark.processes
async def test_up_takes_every_setting_and_variables_come_first(release, values, tmp_path):
    rooms = StoredStack(release, "sqlite", tmp_path / "stored").folder / "rooms.toml"
    template, data = FIXTURES / release / "settings.toml", tmp_path / "data"
    config = write_settings(template, tmp_path / "settings.toml", values | {"rooms": rooms})
    variables = {"CARDHALL_TEST_STORE": "1", "CARDHALL_ADS__DAILY_COINS_MAX": "7"}
    async with (
        up(data, "--embedded", CARDHALL_CONFIG=config, **variables) as stack,
        connect(stack["gateway"]) as client,
    ):
        await client.sign_in("Asha")
        assert (await balance_of(client)).chips == 123_456
        assert (await client.store.get_catalogue(GetCatalogueRequest())).test_store
        ads = await client.store.get_ad_placements(GetAdPlacementsRequest())
        assert (ads.reward_coins_left_today, ads.offer_wall.unit_id) == (7, "main")

        token = await printed("token", "operator", "--name", "Wei", "--data", data)
        for proof in ({"CARDHALL_TOKEN": token.strip()}, {"CARDHALL_SECRETS": f"{data}/secrets"}):
            reach = {"CARDHALL_GATEWAY": stack["gateway"], **proof}
            found = await asyncio.to_thread(commands.cardhall, "admin", "players", "ash", **reach)
            assert client.player.id in found.stdout, found.stderr


@pytest.mark.processes
async def test_serve_takes_every_setting_and_no_other(release, values, tmp_path):
    addresses = ("listen", "metrics_listen", "http_listen")
    values |= {name: f"127.0.0.1:{free_port()}" for name in addresses} | {"folder": tmp_path}
    template = FIXTURES / release / "serve-settings.toml"
    config = write_settings(template, tmp_path / "settings.toml", values)
    serve = ["serve", "gateway", "--config", config]
    process = await asyncio.create_subprocess_exec(*CARDHALL, *serve, env=without_settings())
    trust = ssl.create_default_context(cafile=values["certificate"])
    try:
        async with httpx.AsyncClient(verify=trust, trust_env=False) as http:

            async def is_ready():
                assert process.returncode is None
                try:
                    return (await http.get(f"https://{values['metrics_listen']}/readyz")).is_success
                except httpx.TransportError:
                    return False

            await until(is_ready, every_s=0.1)
            method = "cardhall.api.gateway.v1.AccountService/SignIn"
            request = {"nickname": "Asha", "retryKey": "0123456789abcdef" * 2}
            answer = await http.post(f"https://{values['http_listen']}/{method}", json=request)
        async with connect(values["listen"], ca_file=values["certificate"]) as client:
            player = await client.resume(answer.json()["session"]["refreshToken"])
        assert player.nickname == "Asha"
        assert (tmp_path / "data/gateway.sqlite3").exists()
        assert (tmp_path / "keys/player-token-key").exists()
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()

    # Were unknown settings ignored, a start would prove nothing about the known ones.
    config.write_text("no_such_setting = 1\n" + config.read_text())
    assert "no_such_setting" in complaint(await asyncio.to_thread(commands.cardhall, *serve))


def missing_metrics(names, exposition):
    """A metric with labels has no sample until it is first used. One that has any has them all."""
    declared = set(re.findall(r"^# TYPE (\S+)", exposition, flags=re.M))
    missing = []
    for documented in kept(names):
        name, *labels = re.findall(r"\w+", documented)
        samples = re.findall(rf"^{name}(?:_count)?[{{ ].*", exposition, flags=re.M)
        has_labels = all(re.search(f'[{{,]{label}="', each) for label in labels for each in samples)
        if name not in declared or not has_labels:
            missing.append(documented)
    return missing


@pytest.mark.processes
async def test_subjects_metrics_and_tables_of_a_stack_in_play(release, documented, tmp_path):
    stored, heard = StoredStack(release, "sqlite", tmp_path), {}

    async def note(message):
        heard[message.subject] = message.data

    def heard_on(pattern):
        return [data for subject, data in heard.items() if fnmatchcase(subject, pattern)]

    def silent_subjects():
        return [pattern for pattern in kept(documented["subjects"]) if not heard_on(pattern)]

    async with stored.up() as stack, signed_in(stack["gateway"], stored.accounts) as clients:
        password = (stored.data / "secrets/nats-follower-password").read_text().strip()
        async with await nats.connect(stack["nats"], user="follower", password=password) as bus:
            await bus.subscribe("cardhall.>", cb=note)
            await bus.flush()
            tables = await rejoin_all(clients)
            turn = await until(lambda: next((table.turn for table in tables if table.turn), None))
            assert missing_members(documented, Table=tables[0], Turn=turn) == []
            await finish_hands(tables)
            await stored.check_live_hands_were_settled(clients)
            await clients["Wei"].sit(room="trail-joker")
            await printed("leaderboard", "rebuild", "--data", stored.data)
            try:
                await until(lambda: not silent_subjects(), timeout_s=30)
            except TimeoutError:
                pytest.fail(f"Nothing was published on {silent_subjects()}.")

        for pattern in kept(documented["subjects"]):
            message_type = resolve_name(f"cardhall.api.{documented['subjects'][pattern]}")
            for data in heard_on(pattern):
                message = message_type.FromString(data)
                message.DiscardUnknownFields()
                assert message.ByteSize() == len(data), f"{pattern} carries another message."
        streams = {folder.name for folder in stored.data.glob("nats/**/streams/*")}
        assert streams >= set(kept(documented["streams"]))

        async with httpx.AsyncClient(trust_env=False) as http:
            for service, names in documented["metrics"].items():
                answer = await http.get(f"http://{stack['services'][service]['metrics']}/metrics")
                assert missing_metrics(names, answer.text) == [], service
