"""Request ids, the two probes, the disk's forecast, and a gateway without its Prometheus."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prometheus_client import CollectorRegistry

from cardhall.api.gateway.v1.monitor_pb2 import GetChartsRequest, ListAlertsRequest
from cardhall.api.gateway.v1.play_pb2 import SendRequest
from cardhall.api.gateway.v1.play_rpc import PlayClient
from cardhall.api.table.v1.play_pb2 import Command, Leave
from cardhall.client import connect
from cardhall.gateway.handlers.monitor import MonitorService
from cardhall.gateway.settings import Settings
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.db.monitor import DatabaseMonitor
from cardhall.runtime.settings import SERVICES, ServiceSettings, SettingsError, load_settings
from cardhall.runtime.world import World
from cardhall.stack.local import local_stack
from cardhall.stack.postgres_server import Postgres
from tests.ops.harness import ROOMS, get, seat_pair
from tests.support.servers import free_port
from tests.support.waiting import simulated, until


@pytest.mark.processes
async def test_a_request_id_is_in_every_log_and_a_lost_database_ends_only_readiness(tmp_path):
    def logged_by():
        lines = (tmp_path / "stack.log").read_text().splitlines()
        return {json.loads(line)["service"] for line in lines if '"follow-me"' in line}

    async def all_answer(path, status):
        answers = [await get(place.metrics, path) for place in stack.endpoints.values()]
        return {answer.status_code for answer in answers} == {status}

    with Postgres() as postgres:
        shared = {"database_url": postgres.new_database(), "database_capacity": "1GB"}
        shared |= {"log_level": "debug", "log_format": "json"}
        settings = dict.fromkeys(SERVICES, shared) | {"matchmaking": shared | {"rooms": ROOMS}}
        async with local_stack(tmp_path, settings=settings) as stack:
            table_id, sessions = await seat_pair(stack.gateway, "Asha", "Wei")
            # Both leave, since only the one whose turn it is ends the hand by that.
            for session in sessions:
                async with connect(stack.gateway, token=session.access_token) as client:
                    leave = Command(request_id="follow-me", table_id=table_id, leave=Leave())
                    await PlayClient(client.channel).send(SendRequest(command=leave))
            await until(lambda: logged_by() == set(SERVICES), every_s=0.2)

            lines = (await get(stack.endpoints["table"].metrics, "/metrics")).text.splitlines()
            metrics = dict(line.rsplit(" ", 1) for line in lines)
            assert 0.9e9 < float(metrics["cardhall_disk_free_bytes"]) < 1e9
            assert float(metrics["cardhall_database_size_bytes"]) > 0

            await asyncio.to_thread(postgres.stop)
            await until(lambda: all_answer("/readyz", 503), every_s=0.5)
            assert await all_answer("/healthz", 200)
            await asyncio.to_thread(postgres.start)
            await until(lambda: all_answer("/readyz", 200), every_s=0.5)


@simulated
async def test_the_forecast_follows_the_last_hours_growth():
    class Growing:
        engine = "postgres"

        async def fetch(self, sql):
            return []

        async def fetch_value(self, sql):
            return round(1_000 * (clock() - started_s))

    clock, registry = asyncio.get_running_loop().time, CollectorRegistry()
    started_s = clock()
    storage = DatabaseMonitor(Growing(), ServiceSettings(database_capacity="100MB"), registry)
    jobs = [asyncio.create_task(job()) for job in storage.jobs]
    await asyncio.sleep(10_000)
    left_s = registry.get_sample_value("cardhall_disk_time_left_seconds")
    assert left_s == pytest.approx(90_000, abs=60)
    for job in jobs:
        job.cancel()


async def refusal_of(url, span_ms=0):
    monitor = MonitorService(Settings(prometheus_url=url), World())
    with pytest.raises(Refused) as charts:
        await monitor.get_charts(GetChartsRequest(span_ms=span_ms), rpc.Caller())
    if not span_ms:
        with pytest.raises(Refused) as alerts:
            await monitor.list_alerts(ListAlertsRequest(), rpc.Caller())
        assert alerts.value.message == charts.value.message
    return charts.value


async def test_the_gateway_says_why_it_has_no_charts():
    assert (await refusal_of("")).reason == Reason.REASON_NOT_ENABLED
    nobody = f"127.0.0.1:{free_port()}"
    silent = await refusal_of(f"http://operator:hunter2@{nobody}/")
    assert silent.message.startswith(f"Prometheus at http://{nobody} does not answer")
    for span_ms in (-1, 59_999, 2**63 - 1):
        assert "a minute to 31 days" in (await refusal_of(f"http://{nobody}", span_ms)).message
    with pytest.raises(SettingsError, match="prometheus_url: it must be a URL"):
        load_settings(Settings, "gateway", None, {"prometheus_url": nobody})


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [(401, b"", "HTTP 401"), (200, b"<html>", "unknown answer"), (200, b'{"data":1}', "unknown")],
)
async def test_a_server_that_is_not_prometheus_is_named_as_the_cause(status, body, said):
    class NotPrometheus(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), NotPrometheus) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            assert said in (await refusal_of(f"http://127.0.0.1:{server.server_port}")).message
        finally:
            server.shutdown()
