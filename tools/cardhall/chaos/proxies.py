"""TCP proxies on loopback that can black-hole either direction between two processes."""

import asyncio
import socket
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from cardhall.runtime.settings import split_address

#: The caller of every connection that comes from none of the named processes.
CLIENTS = "clients"
_READ_BYTES = 64 << 10


@dataclass(eq=False)
class _Connection:
    caller: str
    callee: str
    #: The caller's port.
    port: int
    #: It carries nothing ever again, and neither end is told.
    stranded: bool = False

    def direction(self, outward: bool) -> tuple[str, str]:
        return (self.caller, self.callee) if outward else (self.callee, self.caller)


class ProxyNetwork:
    """A proxy in front of each server. What a black hole holds back arrives once it is gone."""

    def __init__(self) -> None:
        self._processes: Callable[[], Mapping[str, int]] = dict
        #: Every caller and callee that have had a connection.
        self.pairs: set[tuple[str, str]] = set()
        #: By sender and receiver.
        self.bytes_sent = Counter[tuple[str, str]]()
        self._addresses: dict[tuple[str, str], str] = {}
        self._connections: set[_Connection] = set()
        self._black_holes: list[tuple[str, str]] = []
        self._healed = asyncio.Event()
        self._tasks: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def proxy(self, callee: str, address: str, caller: str = "") -> str:
        """The address of a server's proxy. With `caller`, of one that only this caller uses."""
        if (caller, callee) not in self._addresses:
            listener = socket.create_server(("127.0.0.1", 0))
            self._addresses[caller, callee] = f"127.0.0.1:{listener.getsockname()[1]}"
            self._keep(asyncio.create_task(self._listen(listener, caller, callee, address)))
        return self._addresses[caller, callee]

    def name_callers(self, processes: Callable[[], Mapping[str, int]]) -> None:
        """Gives the id of each process by its name, also for the connections made so far."""
        self._processes = processes
        for connection in self._connections:
            if connection.caller == CLIENTS:
                connection.caller = _owner_of(connection.port, processes())
        self.pairs = {(each.caller, each.callee) for each in self._connections}

    @contextmanager
    def black_hole(self, directions: Iterable[tuple[str, str]]) -> Iterator[None]:
        """Within the block, nothing passes from the first of each pair to the second."""
        directions = list(directions)
        self._black_holes += directions
        try:
            yield
        finally:
            for direction in directions:
                self._black_holes.remove(direction)
            self._healed.set()
            self._healed.clear()

    def strand(self, caller: str) -> None:
        """Silences a caller's open connections and no later ones, as a change of network does."""
        for connection in self._connections:
            connection.stranded |= connection.caller == caller

    def _keep(self, task: asyncio.Task[None]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _listen(self, listener: socket.socket, caller: str, callee: str, to: str) -> None:
        def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            port = writer.get_extra_info("peername")[1]
            connection = _Connection(caller or _owner_of(port, self._processes()), callee, port)
            self._keep(asyncio.create_task(self._relay(connection, reader, writer, to)))

        server = await asyncio.start_server(accept, sock=listener)
        try:
            await asyncio.Event().wait()
        finally:
            server.close()

    async def _relay(
        self,
        connection: _Connection,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        address: str,
    ) -> None:
        out, back = connection.direction(outward=True), connection.direction(outward=False)
        self.pairs.add(out)
        self._connections.add(connection)
        try:
            await self._until_open(connection, out, back)  # a handshake needs both directions
            with suppress(OSError):
                far_reader, far_writer = await asyncio.open_connection(*split_address(address))
                try:
                    await asyncio.gather(
                        self._copy(connection, reader, far_writer, outward=True),
                        self._copy(connection, far_reader, writer, outward=False),
                    )
                finally:
                    far_writer.close()
        finally:
            self._connections.discard(connection)
            writer.close()

    async def _copy(
        self,
        connection: _Connection,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
        outward: bool,
    ) -> None:
        with suppress(OSError):
            while data := await reader.read(_READ_BYTES):
                direction = connection.direction(outward)
                await self._until_open(connection, direction)
                if writer.is_closing():
                    break
                self.bytes_sent[direction] += len(data)
                writer.write(data)
                await writer.drain()
        # The end of a connection is held back like its data.
        await self._until_open(connection, connection.direction(outward))
        writer.close()

    async def _until_open(self, connection: _Connection, *directions: tuple[str, str]) -> None:
        while connection.stranded or any(each in self._black_holes for each in directions):
            await self._healed.wait()


def _owner_of(port: int, processes: Mapping[str, int]) -> str:
    """Which process has a socket on this local port. Linux's /proc tells."""
    if not processes:
        return CLIENTS
    sockets = set()
    for table in filter(Path.exists, (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))):
        rows = (line.split() for line in table.read_text().splitlines() if f":{port:04X} " in line)
        sockets |= {f"socket:[{row[9]}]" for row in rows if row[1].endswith(f":{port:04X}")}
    for name, pid in processes.items():
        with suppress(OSError):  # it has just been killed
            for descriptor in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    if str(descriptor.readlink()) in sockets:
                        return name
    return CLIENTS
