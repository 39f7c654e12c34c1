"""While a stack runs, DATA/stack.json says where, so that commands need only `--data`."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cardhall.runtime.process.locks import InUse, hold_lock
from cardhall.runtime.settings import SettingsError

LOCK = "stack"


@contextmanager
def announced(data: Path, description: Mapping[str, object]) -> Iterator[None]:
    path, draft = data / "stack.json", data / "stack.json.new"
    draft.write_text(json.dumps(description, indent=2) + "\n")
    draft.replace(path)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def running_stack(data: Path) -> dict[str, Any] | None:
    """`gateway`, `http`, `nats`, and under `services` each process's `address` and `metrics`."""
    try:
        description: dict[str, Any] = json.loads((data / "stack.json").read_text())
    except (OSError, ValueError):
        return None
    try:
        with hold_lock(data, LOCK):
            return None  # a killed stack left the file behind
    except InUse:
        return description
    except SettingsError:
        return None
