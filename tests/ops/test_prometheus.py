"""The dashboards, the alerts and the gateway's charts, against a real Prometheus."""

import asyncio
import json
import re
import signal
import subprocess
import time

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from cardhall.api.gateway.v1.monitor_pb2 import GetChartsRequest
from cardhall.api.gateway.v1.monitor_rpc import MonitorClient
from cardhall.cli.admin.connection import OperatorConnection
from cardhall.gateway.operators.charts import CHARTS, WINDOW
from cardhall.stack.local import local_stack
from tests.ops.harness import DEPLOY, ROOMS, ROOT, bot_load, get, monitor
from tests.support.commands import cardhall
from tests.support.servers import free_port
from tests.support.waiting import until

RULES = DEPLOY / "prometheus" / "alerts.yml"
RULE_TESTS = RULES.with_name("alerts.test.yml")
ALERTS = [
    rule
    for group in yaml.safe_load(RULES.read_text())["groups"]
    for rule in group["rules"]
    if "alert" in rule
]
PANEL_QUERIES = {
    target["expr"]
    for path in (DEPLOY / "grafana" / "dashboards").glob("*.json")
    for panel in json.loads(path.read_text())["panels"]
    for target in panel["targets"]
}


def promtool(*arguments, text=None):
    done = subprocess.run(["promtool", *arguments], input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.processes
def test_promtool_accepts_the_configuration_and_every_alert_fires_when_it_should():
    promtool("check", "config", RULES.with_name("prometheus.yml"), RULES.with_name("local.yml"))
    promtool("test", "rules", RULE_TESTS)


def test_every_alert_has_a_test_and_a_runbook_entry():
    names = sorted(alert["alert"] for alert in ALERTS)
    runbook = (ROOT / "docs" / "runbook.md").read_text()
    assert sorted(re.findall(r"^### (\w+)$", runbook, re.MULTILINE)) == names
    assert sorted(set(re.findall(r'alertname="(\w+)"', RULE_TESTS.read_text()))) == names
    for alert in ALERTS:
        assert alert["annotations"]["runbook"] == f"docs/runbook.md#{alert['alert'].lower()}"


async def check_metrics(stack):
    """They follow the conventions, hold no ids, and are those that the alerts and docs name."""
    series, families = set(), set()
    for place in stack.endpoints.values():
        text = (await get(place.metrics, "/metrics")).text
        promtool("check", "metrics", text=text)
        assert not re.search(r'"[a-z]+_[a-z2-7]{16}"', text)
        families |= set(re.findall(r"^# TYPE cardhall_(\w+)", text, re.MULTILINE))
        series |= {s.name for each in text_string_to_metric_families(text) for s in each.samples}
    named = re.findall(r"\b(?:cardhall|process)_\w+", " ".join(each["expr"] for each in ALERTS))
    assert set(named) - series == set()
    documented = re.findall(r"`(\w+)[`{]", (ROOT / "docs" / "operations.md").read_text())
    assert families - set(documented) == set()


@pytest.mark.processes
async def test_every_panel_has_data_under_load_and_stopping_the_wallet_fires_its_alert(tmp_path):
    port, empty = free_port(), set(PANEL_QUERIES)
    assert len(empty) > 50
    settings = {
        "gateway": {"prometheus_url": f"http://127.0.0.1:{port}"},
        "matchmaking": {"rooms": ROOMS},
    }

    async def all_have_data():
        for expression in sorted(empty):
            found = await query(expression.replace(WINDOW, "20s"))
            if any(series["value"][1] != "NaN" for series in found):
                empty.remove(expression)
        return not empty or time.monotonic() > give_up_s

    async def firing():
        found = await query('ALERTS{alertstate="firing", alertname="CardhallServiceDown"}')
        return [series["metric"]["service"] for series in found]

    async with local_stack(tmp_path, settings=settings) as stack, monitor(tmp_path, port) as query:
        async with (
            bot_load(stack.gateway),
            OperatorConnection(data=tmp_path).as_operator() as channel,
        ):
            give_up_s = time.monotonic() + 90
            await until(all_have_data, timeout_s=120, every_s=2)
            assert empty == set()
            await check_metrics(stack)

            async def charts():
                found = await MonitorClient(channel).get_charts(GetChartsRequest(span_ms=60_000))
                return all(chart.lines for chart in found.charts) and found.charts

            drawn = {chart.id: chart for chart in await until(charts, every_s=1)}
            assert list(drawn) == [chart.id for chart in CHARTS]
            assert {line.name for line in drawn["tables"].lines} == {"rummy", "thirty", "trail"}
            assert drawn["traffic"].lines[0].points[-1].value > 0
            assert await firing() == []

        await stack.supervisor.stop(["wallet"], signal.SIGKILL)
        assert await until(firing, every_s=1) == ["wallet"]
        listed = await asyncio.to_thread(cardhall, "admin", "alerts", "--data", tmp_path)
        assert listed.returncode == 1
        line = r"CardhallServiceDown +critical +firing .* No wallet process answers\."
        assert re.search(line, listed.stdout)
