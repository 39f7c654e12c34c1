"""Runs Prometheus against the local stack, and follows the stack when it restarts elsewhere."""

import argparse
import json
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from cardhall.runtime.process.locks import hold_lock
from cardhall.runtime.settings import SettingsError
from cardhall.stack.ports import Ports
from cardhall.stack.supervisor import dies_with_parent

DEPLOY = Path(__file__).resolve().parents[2] / "deploy" / "prometheus"
_POLL_S = 1


def write_targets(data: Path, path: Path) -> None:
    """While no stack runs, the last targets stay, and show as down."""
    try:
        places = json.loads((data / "stack.json").read_text())["services"]
    except (OSError, ValueError):
        return
    targets = [
        {"targets": [place["metrics"]], "labels": {"service": place["service"], "instance": name}}
        for name, place in places.items()
    ]
    text = json.dumps(targets, indent=2)
    if not path.exists() or path.read_text() != text:
        draft = path.with_suffix(".new")
        draft.write_text(text)
        draft.replace(path)


def monitor(data: Path, port: int) -> int:
    if not (program := shutil.which("prometheus")):
        raise SettingsError("there is no prometheus on PATH. `make monitor` gets it.")
    with hold_lock(data, "prometheus"):
        address, folder = Ports().exactly(port), data / "prometheus"
        folder.mkdir(exist_ok=True)
        for name in ("local.yml", "alerts.yml"):
            shutil.copyfile(DEPLOY / name, folder / name)
        write_targets(data, folder / "targets.json")
        options = [
            f"--config.file={folder / 'local.yml'}",
            f"--storage.tsdb.path={folder / 'series'}",
            "--storage.tsdb.retention.size=1GB",
            f"--web.listen-address={address}",
            "--log.level=warn",
        ]
        with subprocess.Popen(dies_with_parent([program, *options], signal.SIGTERM)) as prometheus:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, lambda *_: prometheus.terminate())
            print(f"prometheus=http://{address}  watches the stack in {data}", flush=True)
            while prometheus.returncode is None:
                write_targets(data, folder / "targets.json")
                with suppress(subprocess.TimeoutExpired):
                    prometheus.wait(_POLL_S)
            return prometheus.returncode


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the stack's data folder")
    parser.add_argument("--port", type=int, required=True, help="for Prometheus, on loopback")
    arguments = parser.parse_args()
    if not 0 <= arguments.port <= 65_535:
        parser.error("a port is 0 to 65535")
    try:
        sys.exit(monitor(arguments.data, arguments.port))
    except (SettingsError, OSError) as error:
        parser.exit(2, f"monitor: {error}\n")
