"""Running the `cardhall` command."""

import asyncio
import json
import os
import subprocess
import sys
from typing import NamedTuple
from unittest.mock import patch

import pytest

from cardhall.cli.main import main

CARDHALL = [sys.executable, "-m", "cardhall.cli"]


def cardhall(*arguments, **variables):
    """In a process of its own."""
    command, environment = [*CARDHALL, *map(str, arguments)], os.environ | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True)


async def printed(*arguments):
    """What a command prints, while this loop runs on. It must succeed."""
    done = await asyncio.to_thread(cardhall, *arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


async def report(*arguments):
    return json.loads(await printed(*arguments, "--json"))


def complaint(done):
    """The one line with which a command turned down its input."""
    assert done.returncode == 2, done.stderr
    (line,) = done.stderr.splitlines()
    return line


class Ran(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def in_this_process(capsys, *arguments):
    """Much quicker, for a test that runs many commands and has no event loop of its own."""
    capsys.readouterr()
    argv = ["cardhall", *map(str, arguments)]
    with patch.object(sys, "argv", argv), pytest.raises(SystemExit) as ended:
        main()
    return Ran(ended.value.code, *capsys.readouterr())


def without_settings():
    """The environment, for fixtures that run before each test's own is cleared."""
    return {name: value for name, value in os.environ.items() if not name.startswith("CARDHALL_")}
