"""As much of the containers as can be checked without running one."""

import json
import os
import re
import shutil
import stat
import subprocess
from string import Template

import nats
import pytest
import yaml

from cardhall.runtime.process import host
from cardhall.runtime.settings import SERVICES, load_settings, split_address
from cardhall.runtime.world import World
from cardhall.stack.in_process import InProcessStack, app_module
from tests.ops.harness import DEPLOY, ROOT
from tests.support.commands import report
from tests.support.servers import free_port
from tests.support.waiting import until

COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
KUSTOMIZATION = yaml.safe_load((DEPLOY / "kustomization.yaml").read_text())
OBJECTS = [
    each
    for path in KUSTOMIZATION["resources"]
    for each in yaml.safe_load_all((DEPLOY / path).read_text())
]
EVERY_SERVICE = yaml.safe_load((DEPLOY / KUSTOMIZATION["patches"][0]["path"]).read_text())


def pod_of(workload):
    laid_over = workload["metadata"].get("labels") == {"tier": "service"}
    return (EVERY_SERVICE if laid_over else workload)["spec"]["template"]["spec"]


PODS = {each["metadata"]["name"]: pod_of(each) for each in OBJECTS if "template" in each["spec"]}


@pytest.fixture
def passwords(tmp_path):
    script = shutil.copy(DEPLOY / "make-passwords", tmp_path)
    subprocess.run([script], check=True)
    made = (tmp_path / ".env").read_text()
    subprocess.run([script], check=True)
    assert (tmp_path / ".env").read_text() == made
    assert stat.S_IMODE((tmp_path / ".env").stat().st_mode) == 0o600
    return dict(line.split("=") for line in made.splitlines())


def compose_variables(name, passwords):
    def filled(match):
        return passwords[match[1]] if match[2] == "?" else match[3]

    variables = COMPOSE[name]["environment"]
    return {key: re.sub(r"\$\{(\w+):([?-])(.*?)\}", filled, variables[key]) for key in variables}


def kubernetes_variables(name, passwords):
    variables = {}
    for variable in PODS[name]["containers"][0]["env"]:
        match variable:
            case {"valueFrom": {"secretKeyRef": {"name": "passwords", "key": key}}}:
                value = passwords[key]
            case {"valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}:
                value = "192.0.2.1"
            case _:
                value = re.sub(r"\$\((\w+)\)", lambda used: variables[used[1]], variable["value"])
        variables[variable["name"]] = value
    return variables


@pytest.mark.parametrize("variables_of", [compose_variables, kubernetes_variables])
@pytest.mark.parametrize("service", SERVICES)
def test_each_services_settings_load(service, variables_of, passwords, monkeypatch):
    variables = variables_of(service, passwords)
    if entrypoint := variables_of is compose_variables and COMPOSE[service].get("entrypoint"):
        advertised = re.search(r'CARDHALL_ADVERTISE="(.*?)"', entrypoint[2].replace("$$", "$"))[1]
        variables["CARDHALL_ADVERTISE"] = Template(advertised).substitute(HOSTNAME="3f2a9c")
    kind = app_module(service).Settings
    known = {f"CARDHALL_{name.upper()}" for name in (*kind.model_fields, "config", "gateway")}
    assert {name for name in variables if name.startswith("CARDHALL_")} <= known
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    settings = load_settings(kind, service, DEPLOY / "cardhall.toml")
    assert passwords["POSTGRES_PASSWORD"] in settings.database_url
    listen, metrics_listen, _ = host._addresses(service, settings)
    if service != "gateway":
        assert settings.address_of(service) == f"{service}:{split_address(listen)[1]}"

    scraping = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())
    (lookup,) = scraping["scrape_configs"][0]["dns_sd_configs"]
    assert lookup["port"] == split_address(metrics_listen)[1]
    (alias,) = COMPOSE[service]["networks"]["default"]["aliases"]
    assert alias in lookup["names"]
    assert alias in [each["metadata"]["name"] for each in OBJECTS if each["kind"] == "Service"]


def test_every_container_is_unprivileged_has_a_probe_and_has_no_password_built_in():
    assert re.search(r"^USER [1-9]", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    assert set(COMPOSE) - {"secrets"} == set(PODS) >= {*SERVICES, "postgres", "nats", "grafana"}
    for name, pod in PODS.items():
        (container,), composed = pod["containers"], COMPOSE[name]
        assert pod["securityContext"]["runAsNonRoot"]
        assert container["securityContext"]["capabilities"]["drop"] == composed["cap_drop"]
        assert composed["image"] == "cardhall" or int(composed["user"].partition(":")[0]) > 0
        assert composed["image"] == container["image"]
        assert "readinessProbe" in container
        assert "healthcheck" in composed
        assert all(port.startswith("127.0.0.1:") for port in composed.get("ports", ()))
        values = [(each["name"], each.get("value")) for each in container.get("env", ())]
        for key, value in [*values, *composed.get("environment", {}).items()]:
            if value and ("PASSWORD" in key or "@" in value):
                assert re.search(r"\$[({]\w*PASSWORD(\)|:\?)", value), key


def test_every_file_that_is_copied_or_mounted_is_there():
    copied = re.findall(r"^COPY ([^-].*) \S+$", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE)
    allowed = re.findall(r"^!(.*)", (DEPLOY / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert sorted(" ".join(copied).split()) == sorted(allowed)
    volumes = [volume for each in COMPOSE.values() for volume in each["volumes"]]
    mounted = [DEPLOY / volume.partition(":")[0] for volume in volumes if volume.startswith("./")]
    mapped = [
        DEPLOY / path for each in KUSTOMIZATION["configMapGenerator"] for path in each["files"]
    ]
    assert all(path.exists() for path in [*mounted, *mapped, *(ROOT / path for path in allowed)])
    dashboards = list((DEPLOY / "grafana" / "dashboards").iterdir())
    assert set(dashboards) <= set(mapped)
    assert len({json.loads(path.read_text())["uid"] for path in dashboards}) == 4


@pytest.mark.processes
@pytest.mark.parametrize("variables_of", [compose_variables, kubernetes_variables])
async def test_nats_takes_a_password_that_looks_like_a_number(variables_of, passwords, tmp_path):
    passwords["NATS_PASSWORD"], port = "12e4ab", free_port()
    configuration = (
        (DEPLOY / "nats.conf").read_text().replace("/tmp/nats", json.dumps(str(tmp_path)))
    )
    configuration = configuration.replace("0.0.0.0:4222", f"127.0.0.1:{port}")
    (tmp_path / "nats.conf").write_text(
        configuration.replace("0.0.0.0:8222", f"127.0.0.1:{free_port()}")
    )
    command = ["nats-server", "--config", tmp_path / "nats.conf", "--log", tmp_path / "log"]
    (tmp_path / "log").touch()
    with subprocess.Popen(command, env=os.environ | variables_of("nats", passwords)) as server:  # noqa: ASYNC220
        try:
            await until(lambda: "Server is ready" in (tmp_path / "log").read_text(), timeout_s=20)
            async with await nats.connect(f"nats://cardhall:12e4ab@127.0.0.1:{port}") as client:
                assert (await client.jetstream().account_info()).streams == 0
        finally:
            server.terminate()


async def test_with_the_secrets_made_ahead_services_on_postgresql_write_no_file(tmp_path, postgres):
    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    assert (await report("secrets", "--secrets", tmp_path / "keys"))["made"]
    made = files()
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600}
    shared = {"secrets": tmp_path / "keys", "database_url": postgres.new_database()}
    settings = dict.fromkeys(SERVICES, shared) | {
        "wallet": shared | {"ads": {"offer_wall": {"unit_id": "wall"}}}
    }
    async with InProcessStack(tmp_path / "data", World(), settings=settings):
        assert (await report("secrets", "--secrets", tmp_path / "keys"))["made"] == []
    assert files() == made
    assert not (tmp_path / "data").exists()
