"""What may stand between a service and PostgreSQL: PgBouncer, or a path that falls silent."""

import asyncio
import os
import pwd
import shutil
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from cardhall.stack.supervisor import dies_with_parent
from tests.support.servers import free_port
from tests.support.waiting import until


def at_ports(url, *ports):
    hosts = ",".join(f"127.0.0.1:{port}" for port in ports)
    return url.replace(f"127.0.0.1:{urlsplit(url).port}", hosts)


@asynccontextmanager
async def pgbouncer(url, pool_mode):
    """Yields the URL of the same database through PgBouncer."""
    parts, port = urlsplit(url), free_port()
    program = shutil.which("pgbouncer")
    assert program, "run tools/scripts/get-programs pgbouncer"
    libraries = ":".join(map(str, Path(program).parents[1].glob("lib/*-linux-*")))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "users").write_text(f'"{parts.username}" "{parts.password}"\n')
        Path(folder, "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={parts.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = {folder}/users\npool_mode = {pool_mode}\n"
            "default_pool_size = 40\n"
            "ignore_startup_parameters = search_path,idle_in_transaction_session_timeout\n"
        )
        # PgBouncer refuses to run as root.
        owner = os.geteuid() or pwd.getpwnam("nobody").pw_uid
        os.chown(folder, owner, -1)
        as_owner = [] if os.geteuid() else ["--user", "nobody"]
        process = await asyncio.create_subprocess_exec(
            *dies_with_parent([program, "--quiet", *as_owner, f"{folder}/ini"]),
            env=os.environ | {"LD_LIBRARY_PATH": libraries},
        )

        async def listens():
            with suppress(OSError):
                (await asyncio.open_connection("127.0.0.1", port))[1].close()
                return True

        try:
            await until(listens)
            yield at_ports(url, port)
        finally:
            process.kill()
            await process.wait()


class Relay:
    """A TCP relay on loopback. Once `silent`, it passes nothing on and closes nothing."""

    def __init__(self, to_port):
        self.silent, self.connections = False, 0
        self._to_port, self._writers = to_port, []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._relay, "127.0.0.1", 0)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *error):
        self._server.close()
        for writer in self._writers:
            writer.transport.abort()
        await asyncio.sleep(0)

    async def _relay(self, reader, writer):
        self.connections += 1
        self._writers.append(writer)
        if self.silent:
            return
        try:
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._to_port)
        except OSError:
            writer.close()
            return
        self._writers.append(far_writer)
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(1 << 16):
                if not self.silent:
                    writer.write(data)
        if not self.silent:
            writer.close()
