"""What the NATS user `follower` can and cannot do, under `cardhall up` and in deploy/."""

import asyncio
import json
import os
import subprocess
from contextlib import aclosing, asynccontextmanager

import nats
import pytest
from nats.js.api import AckPolicy
from prometheus_client import CollectorRegistry

from cardhall.runtime.events.bus import Envelope
from cardhall.runtime.events.nats_bus import NatsBus
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.settings import ServiceSettings
from cardhall.runtime.world import World
from cardhall.stack.nats_server import configure_nats
from tests.ops.harness import DEPLOY
from tests.support.servers import free_port
from tests.support.waiting import until

pytestmark = pytest.mark.processes

EVENTS, FACT = "CARDHALL_EVENTS", "cardhall.facts.0"


class Server:
    """A nats-server with one of the two configurations."""

    def __init__(self, folder, kind):
        self.folder, self.address = folder, f"127.0.0.1:{free_port()}"
        self.secrets = SecretStore(folder / "secrets", World())
        self.errors = []
        self.file, self.url = configure_nats(folder, self.address, self.secrets)
        if kind == "deploy":
            text = (DEPLOY / "nats.conf").read_text().replace("0.0.0.0:4222", self.address)
            text = text.replace("0.0.0.0:8222", f"127.0.0.1:{free_port()}")
            self.file.write_text(text.replace("/tmp/nats", json.dumps(str(folder / "nats"))))

    @asynccontextmanager
    async def running(self):
        (log := self.folder / "nats.log").write_text("")
        variables = os.environ | {
            "QUOTED_PASSWORD": json.dumps(self.secrets.get("nats-password")),
            "QUOTED_FOLLOWER_PASSWORD": json.dumps(self.secrets.get("nats-follower-password")),
        }
        command = ["nats-server", "--config", self.file, "--log", log]
        with subprocess.Popen(command, env=variables) as process:  # noqa: ASYNC220
            try:
                await until(lambda: "Server is ready" in log.read_text(), timeout_s=20)
                yield self
            finally:
                process.terminate()

    async def follower(self):
        async def note(error):
            self.errors.append(str(error))

        password = self.secrets.get("nats-follower-password")
        return await nats.connect(f"nats://follower:{password}@{self.address}", error_cb=note)


@pytest.fixture(params=["up", "deploy"])
async def server(request, tmp_path):
    async with Server(tmp_path, request.param).running() as server:
        yield server


@pytest.fixture
async def bus(server):
    bus = NatsBus(ServiceSettings(nats_url=server.url), "wallet", CollectorRegistry())
    connection = asyncio.create_task(bus.stay_connected())
    await until(lambda: bus._client.is_connected)
    await bus.publish([Envelope("cardhall.play.rummy", b"play"), Envelope(FACT, b"first")])
    yield bus
    connection.cancel()
    await asyncio.wait([connection])


async def test_a_durable_consumer_gets_what_was_published_while_it_was_away(server, bus):
    async def visit():
        async with await server.follower() as follower:
            jetstream = follower.jetstream(timeout=2)
            pulled = await jetstream.pull_subscribe("cardhall.facts.*", durable="pulled")
            pushed = await jetstream.subscribe("cardhall.facts.*", durable="pushed")
            messages = [*await pulled.fetch(1, timeout=10), await pushed.next_msg(timeout=10)]
            for message in messages:
                await message.ack_sync(timeout=10)
        return [(message.subject, message.data) for message in messages]

    assert await visit() == [(FACT, b"first")] * 2
    async with await nats.connect(server.url) as inside:

        async def has_left():
            return not (await inside.jetstream().consumer_info(EVENTS, "pushed")).push_bound

        await until(has_left)
    await bus.publish([Envelope(FACT, b"second")])
    assert await visit() == [(FACT, b"second")] * 2
    assert server.errors == []


async def test_a_follower_cannot_publish_or_change_a_stream_even_by_a_reply(server, bus):
    purge = f"$JS.API.STREAM.PURGE.{EVENTS}"
    async with await server.follower() as follower:
        jetstream = follower.jetstream(timeout=10)
        await jetstream.add_consumer(EVENTS, durable_name="own")
        await follower.publish(purge)
        await follower.publish(f"$JS.API.STREAM.DELETE.{EVENTS}")
        for reply in (FACT, purge):
            await follower.publish(f"$JS.API.CONSUMER.INFO.{EVENTS}.own", reply=reply)
            await follower.publish(f"$JS.API.CONSUMER.MSG.NEXT.{EVENTS}.own", b"1", reply=reply)
            await follower.publish(f"$JS.ACK.{EVENTS}.own.1.1.1.1.0", reply=reply)
        await follower.publish(FACT, b"forged")
        await until(lambda: any(f'publish to "{FACT}"' in error for error in server.errors))

        async def acknowledged():
            return (await jetstream.consumer_info(EVENTS, "own")).num_pending == 0

        await until(acknowledged)
        await bus.publish([Envelope(FACT, b"second")])
        state = (await jetstream.stream_info(EVENTS)).state
    assert (state.first_seq, state.messages) == (1, 2)


async def test_services_ignore_what_a_push_consumer_delivers_to_their_subjects(server, bus):
    async with (
        aclosing(bus.subscribe("cardhall.facts")) as facts,
        await server.follower() as client,
    ):
        heard = asyncio.ensure_future(anext(facts))
        await until(lambda: bus._subscribers)
        await bus._client.flush()
        copies = await client.subscribe(FACT)
        await client.jetstream().add_consumer(
            "CARDHALL_PLAY", durable_name="own", deliver_subject=FACT, ack_policy=AckPolicy.NONE
        )
        await copies.next_msg(timeout=10)
        await bus.publish([Envelope(FACT, b"second")])
        assert await heard == (FACT, b"second")


async def test_streams_that_were_stored_without_accounts_are_kept(tmp_path):
    server = Server(tmp_path, "up")
    configuration = json.loads(server.file.read_text())
    server.file.write_text(json.dumps({key: configuration[key] for key in ("listen", "jetstream")}))
    async with server.running(), await nats.connect(server.url) as client:
        await client.jetstream().add_stream(name=EVENTS, subjects=[FACT])
        await client.jetstream().publish(FACT, b"first")
    async with Server(tmp_path, "up").running() as server, await server.follower() as client:
        assert (await client.jetstream().get_msg(EVENTS, 1)).data == b"first"
