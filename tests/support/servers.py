"""Real servers for tests, on free loopback ports."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    """A server of its own. It refuses to run as root, so root runs it as nobody."""

    def __init__(self):
        found = shutil.which("initdb") or max(
            Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
        )
        assert found, "These tests need PostgreSQL: apt-get install postgresql"
        self._bin = Path(found).resolve().parent
        self._folder = Path(tempfile.mkdtemp(prefix="cardhall-pg-"))
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_port()
        self._databases = 0
        self._run("initdb", "-D", "data", "-U", "cardhall", "-A", "trust", "-E", "UTF8", "-N")
        options = f"-p {self.port} -h 127.0.0.1 -k {self._folder} -c fsync=off"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def new_database(self):
        self._databases += 1
        name = f"test_{self._databases}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "cardhall", name)
        return f"postgresql://cardhall@127.0.0.1:{self.port}/{name}"

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "immediate", "stop")
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command = [self._bin / program, *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, capture_output=True)
