"""Two processes of each service, PostgreSQL and three NATS nodes, with TLS on every connection."""

import asyncio
import base64
import json
import shutil
import signal
import ssl
from contextlib import AsyncExitStack
from typing import Any, NamedTuple

import httpx
import nats
import pytest
import pytest_asyncio

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.api.table.v1.table_pb2 import DrainNodeRequest, ListShardsRequest
from cardhall.api.table.v1.table_rpc import TableAdminClient, TableClient
from cardhall.chaos.faults import FaultCounts, until_ready
from cardhall.chaos.run import bot_load_on, settings_for
from cardhall.chaos.takeover import TakeoverFaults
from cardhall.client import connect, dial
from cardhall.gateway.auth.tokens import TokenSigner
from cardhall.runtime.db.migrations import open_database
from cardhall.runtime.rpc.credentials import Credentialed
from cardhall.runtime.secrets import SecretStore
from cardhall.runtime.settings import SERVICES
from cardhall.runtime.world import World
from cardhall.stack.local import local_stack
from cardhall.stack.offline_source import open_offline_source
from cardhall.stack.ports import Ports
from cardhall.stack.postgres_server import Postgres
from cardhall.stack.supervisor import Supervisor
from cardhall.table.cluster.leases import owners
from tests.chaos.checks import FEW, metric, nothing_was_lost
from tests.support.certificates import self_signed
from tests.support.refusals import refused
from tests.support.waiting import until

pytestmark = [
    pytest.mark.processes,
    pytest.mark.asyncio(loop_scope="module"),
    pytest.mark.timeout(500),
]

NATS_PASSWORD = "correct-horse-battery"


class Cluster(NamedTuple):
    stack: Any
    postgres: Postgres
    url: str
    table_db: Any
    nats_nodes: Supervisor
    nats_urls: list[str]
    authority: Any

    def load(self):
        return bot_load_on(self.stack, FEW, self.authority)

    def secrets(self):
        return SecretStore(self.stack.data / "secrets", World())

    async def until_shared(self):
        async def shared():
            holders = await owners(self.table_db)
            return [holders.count(each) for each in set(holders) - {""}] == [32, 32]

        await until(shared, every_s=0.1)


def start_nats_cluster(nodes, folder, certificate, key):
    ports = Ports()
    endpoints = {f"n{number}": (ports.free(), ports.free()) for number in (1, 2, 3)}
    for name, (listen, route) in endpoints.items():
        routes = [f"nats://{each}" for _, each in endpoints.values()]
        configuration = {
            "server_name": name,
            "listen": listen,
            "jetstream": {"store_dir": str(folder / name), "max_file_store": 1 << 30},
            "cluster": {"name": "cardhall", "listen": route, "routes": routes},
            "tls": {"cert_file": str(certificate), "key_file": str(key)},
            "authorization": {"user": "cardhall", "password": NATS_PASSWORD},
        }
        (folder / f"{name}.conf").write_text(json.dumps(configuration, indent=2))
        nodes.add(name, [shutil.which("nats-server"), "--config", str(folder / f"{name}.conf")])
    return [f"tls://cardhall:{NATS_PASSWORD}@{listen}" for listen, _ in endpoints.values()]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def cluster(tmp_path_factory):
    folder, (private, public) = tmp_path_factory.mktemp("cluster"), self_signed()
    (key := folder / "key.pem").write_bytes(private)
    (certificate := folder / "certificate.pem").write_bytes(public)
    async with AsyncExitStack() as held:
        files = {"server.key": private, "server.crt": public}
        postgres = held.enter_context(Postgres({"ssl": "on"}, files))
        url = f"{postgres.new_database()}?sslmode=verify-full&sslrootcert={certificate}"
        nodes = Supervisor(held.enter_context((folder / "nats.log").open("wb")))
        held.callback(nodes.kill, nodes.children)
        urls = start_nats_cluster(nodes, folder, certificate, key)
        tls = {"tls_certificate": certificate, "tls_key": key, "tls_authority": certificate}
        stack = await held.enter_async_context(
            local_stack(
                folder / "data",
                settings=settings_for(database_url=url, nats_replicas=3, log_level="debug", **tls),
                copies=dict.fromkeys(SERVICES, 2),
                nats_url=",".join(urls),
            )
        )
        table_db = await open_database("table", stack.data, url, World(), read_only=True)
        held.push_async_callback(table_db.close)
        yield Cluster(stack, postgres, url, table_db, nodes, urls, certificate)


async def test_every_connection_is_encrypted(cluster):
    stack, trust = cluster.stack, ssl.create_default_context(cafile=cluster.authority)
    async with httpx.AsyncClient(trust_env=False, verify=trust) as http:
        assert (await http.get(stack.http)).status_code == 200
    async with connect(stack.gateway, patience_s=0) as in_the_clear:
        with refused("UNAVAILABLE"):
            await in_the_clear.sign_in("Asha")

    async def list_shards(**tls):
        async with dial(stack.endpoints["table"].address, **tls) as channel:
            tables = TableClient(Credentialed(channel, cluster.secrets().stack_credential))
            return await tables.list_shards(ListShardsRequest())

    assert (await list_shards(ca_file=cluster.authority)).addresses
    with refused("UNAVAILABLE"):
        await list_shards()
    for endpoint in stack.endpoints.values():
        await until(
            lambda endpoint=endpoint: metric(endpoint, "cardhall_bus_connected"), every_s=0.3
        )
    sessions = await cluster.table_db.fetch("SELECT ssl FROM pg_stat_ssl")
    assert {encrypted for (encrypted,) in sessions} == {True}


async def test_an_owner_that_wakes_after_the_takeover_has_lost_its_shards(cluster):
    async with cluster.load() as load:
        fault_counts = FaultCounts()
        await TakeoverFaults(cluster.stack, load, fault_counts, cluster.table_db, print).freeze()
        await cluster.until_shared()
        await nothing_was_lost(cluster.stack, load, cluster.url)


async def test_a_drained_node_hands_over_every_shard_and_a_rolling_restart_aborts_no_hand(cluster):
    stack, drained = cluster.stack, cluster.stack.endpoints["table"].address
    token = TokenSigner(cluster.secrets(), World()).for_staff("Wei", Role.ROLE_OPERATOR, 600_000)
    async with (
        cluster.load() as load,
        connect(stack.gateway, ca_file=cluster.authority, token=token) as operator,
    ):
        await load.wait_for_commands()
        await TableAdminClient(operator.channel).drain_node(DrainNodeRequest(address=drained))
        assert set(await owners(cluster.table_db)) == {stack.endpoints["table-2"].address}
        for names in (SERVICES, [f"{service}-2" for service in SERVICES]):
            await stack.supervisor.stop(names)
            codes = [stack.supervisor.children[name].process.returncode for name in names]
            await load.wait_for_commands()
            for name in names:
                stack.supervisor.start(name)
            assert set(codes) == {0}
            for name in names:
                await until_ready(stack, name)
        await cluster.until_shared()
        await nothing_was_lost(stack, load, cluster.url)


async def test_a_restart_or_a_crash_of_postgresql_aborts_no_hand(cluster):
    pids = list(map(cluster.stack.supervisor.pid, cluster.stack.endpoints))
    async with cluster.load() as load:
        for number in (signal.SIGINT, signal.SIGQUIT):
            await load.wait_for_commands()
            cluster.postgres.stop(number)
            await asyncio.sleep(1)  # so that every service meets the closed port
            cluster.postgres.start()
        await nothing_was_lost(cluster.stack, load, cluster.url)
    assert pids == list(map(cluster.stack.supervisor.pid, cluster.stack.endpoints))


async def test_events_flow_on_after_the_loss_of_the_leading_nats_node(cluster):
    async def events():
        """The stream, once it has a leader."""
        trust = ssl.create_default_context(cafile=cluster.authority)
        alive = zip(cluster.nats_urls, cluster.nats_nodes.children, strict=True)
        url = next(url for url, name in alive if cluster.nats_nodes.is_running(name))
        async with await nats.connect(url, tls=trust, connect_timeout=30) as client:
            try:
                stream = await client.jetstream(timeout=1).stream_info("CARDHALL_EVENTS")
            except nats.errors.Error:
                return None
        return stream.cluster.leader and stream

    async with cluster.load() as load:
        before = await until(events, every_s=0.3)
        assert before.config.num_replicas == 3
        await cluster.nats_nodes.stop([before.cluster.leader], signal.SIGKILL)
        await nothing_was_lost(cluster.stack, load, cluster.url)

    async def all_published():
        inner = [endpoint for endpoint in cluster.stack.endpoints.values() if not endpoint.http]
        lags = {"table": "cardhall_relay_lag_facts"}
        waiting = [metric(each, lags.get(each.service, "cardhall_outbox_events")) for each in inner]
        return not any(await asyncio.gather(*waiting))

    await until(all_published, every_s=0.5)
    assert (await until(events, every_s=0.3)).state.last_seq > before.state.last_seq
    cluster.nats_nodes.start(before.cluster.leader)


async def test_no_token_password_key_or_seed_is_logged_at_debug_level(cluster):
    async with cluster.load() as load:
        await nothing_was_lost(cluster.stack, load, cluster.url)
        sessions = [client.session for client in load.clients]
    secrets = [token for each in sessions for token in (each.access_token, each.refresh_token)]
    secrets += [NATS_PASSWORD, cluster.url.split(":")[2].partition("@")[0]]
    for path in (cluster.stack.data / "secrets").iterdir():
        secrets.append(max(path.read_text().splitlines(), key=len))
    async with open_offline_source(cluster.stack.data, cluster.url) as source:
        seeds = [record.act.open_hand.seed[:12] async for _, record in source.records()]
    for seed in filter(None, seeds):
        secrets += [seed.hex(), base64.b64encode(seed).decode(), repr(seed)[2:-1]]

    log = (cluster.stack.data / "stack.log").read_text()
    assert load.acknowledged[-1].command.request_id in log
    assert any(seeds)
    assert [secret for secret in secrets if secret in log] == []
