"""Starts a stack with `cardhall up`, as an operator does."""

import asyncio
import json
import os
import signal
import time
from contextlib import asynccontextmanager
from pathlib import Path

from tests.support.commands import CARDHALL, without_settings


def clock_set_to(time_ms):
    """The variables under which a stack believes that it is that time now."""
    return {
        "PYTHONPATH": str(Path(__file__).parent / "clock"),
        "CLOCK_SHIFT_MS": str(time_ms - time.time_ns() // 1_000_000),
    }


@asynccontextmanager
async def up(data, *options, **variables):
    """Yields the contents of `stack.json`, and ends the stack as Ctrl-C does."""
    process = await asyncio.create_subprocess_exec(
        *(*CARDHALL, "up", "--data", data, "--port", "0", "--http-port", "0", *options),
        env=without_settings() | {name: os.fspath(value) for name, value in variables.items()},
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        assert (await process.stdout.readline()).startswith(b"ready"), "The stack did not start."
        stack = json.loads((data / "stack.json").read_text())
        assert stack["nats"] or "--embedded" in options, "These tests need nats-server on PATH."
        yield stack
    finally:
        if process.returncode is None:
            process.send_signal(signal.SIGINT)
        await process.communicate()
    assert process.returncode == 0
