"""Compares the latency of ordinary moves, alone and while one client sends bad input.

It starts a stack of its own on loopback, with the default limits, and sends to nothing else.
The exit status is 1 if any load more than doubles the median.
Usage: python tools/benchmarks/overload.py [--seconds 6] [--records 10000]
"""

import argparse
import asyncio
import multiprocessing
import os
import resource
import socket
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AsyncExitStack, ExitStack, aclosing, suppress
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from cardhall.api.gateway.v1.account_pb2 import RefreshRequest, SignInWithPasswordRequest
from cardhall.api.gateway.v1.play_pb2 import PlayRequest, SendRequest
from cardhall.api.gateway.v1.play_rpc import PlayClient
from cardhall.api.table.v1.play_pb2 import Command, Leave
from cardhall.api.trail.v1 import trail_pb2
from cardhall.client import Client, Reason, Refused, Table, connect
from cardhall.runtime.process.open_files import raise_open_files_limit
from cardhall.runtime.rpc import reason_name
from cardhall.runtime.settings import split_address
from cardhall.stack.local import LocalStack, local_stack

SLOWDOWN_MAX = 2
TABLES, SEATS = 8, 3
PAUSE_S = (0.05, 0.15)
ALONE_S, WARM_UP_S, LONG_TABLE_S = 2, 1.5, 70
#: Of any one sender, however fast the machine.
REQUESTS_MAX = 20_000
SOFT_FILES, SILENT_SOCKETS = 1_024, 1_050
HEADER_BYTES = 75 << 20

ROOMS = f"""
[rooms.rummy]
name = "Rummy"
game = "rummy"
buy_in_min = 20_000
buy_in_default = 20_000
buy_in_max = 20_000
settings = {{ ante = 1, players_max = {SEATS} }}
pace = {{ start_wait_ms = 500, next_hand_ms = 0 }}

[rooms.trail]
name = "Trail"
game = "trail"
settings = {{ mode = "MODE_ARCADE" }}
pace = {{ next_hand_ms = 0 }}
"""


class Load:
    """The senders of bad input. Each runs until it is cancelled, and counts how it was answered."""

    def __init__(self, gateway: str, http: str, long_table_id: str) -> None:
        self.outcomes: Counter[str] = Counter()
        self._gateway = gateway
        self._http = http
        self._long_table_id = long_table_id

    async def endless_headers(self) -> None:
        async def send_one() -> None:
            _, writer = await asyncio.open_connection(*split_address(self._http))
            try:
                writer.write(b"GET / HTTP/1.1\r\nx: ")
                for _ in range(HEADER_BYTES >> 16):
                    writer.write(b"a" * (1 << 16))
                    await writer.drain()
                    await asyncio.sleep(0)
            finally:
                writer.transport.abort()

        await self._repeat(send_one, per_s=10)

    async def silent_sockets(self) -> None:
        with ExitStack() as held:
            for address in (self._http, self._gateway):
                for _ in range(SILENT_SOCKETS):
                    held.enter_context(socket.create_connection(split_address(address), timeout=5))
                    self.outcomes["connected"] += 1
            await asyncio.Future()

    async def leaves(self) -> None:
        async def requests() -> AsyncIterator[PlayRequest]:
            async for number in paced(per_s=90):
                command = Command(request_id=f"r{number}", table_id=self._long_table_id)
                command.leave.CopyFrom(Leave())
                yield PlayRequest(command=command)

        async def stranger() -> None:
            async with connect(self._gateway) as client:
                await client.sign_in("Stranger")
                async with aclosing(PlayClient(client.channel).play(requests())) as responses:
                    async for response in responses:
                        answers = response.frame.answers
                        self.outcomes.update(reason_name(each.refusal.reason) for each in answers)

        await asyncio.gather(*(stranger() for _ in range(8)))

    async def restarts_and_seats(self) -> None:
        async with (
            connect(self._gateway, patience_s=0, receipts=False) as restarter,
            connect(self._gateway, patience_s=0, receipts=False) as sitter,
        ):
            await restarter.sign_in("Restarter")
            await sitter.sign_in("Sitter")
            run = await restarter.sit(room="trail")

            async def restart() -> None:
                async with aclosing(run.turns()) as turns:  # type: ignore[type-var]
                    await anext(turns)
                await run.play(trail_pb2.Command(restart=trail_pb2.Restart()))

            async def sit_and_leave() -> None:
                await (await sitter.sit(private_room="rummy")).leave()

            await asyncio.gather(
                self._repeat(restart, done="restarts"), self._repeat(sit_and_leave, done="seats")
            )

    async def wrong_passwords(self) -> None:
        guess = SignInWithPasswordRequest(login_name="asha", password="a wrong guess")
        async with connect(self._gateway, patience_s=0) as client:
            await self._repeat(lambda: client.accounts.sign_in_with_password(guess), per_s=100)

    async def unlisted_proxy(self) -> None:
        forwarded = [("x-forwarded-for", "192.0.2.1:50000")]
        async with connect(self._gateway, patience_s=0) as client:
            await client.sign_in("Proxied")
            request = RefreshRequest(refresh_token=client.session.refresh_token)
            await self._repeat(lambda: client.accounts.refresh(request, forwarded), per_s=100)

    async def large_commands(self) -> None:
        async def send(size: int) -> None:
            command = Command(request_id="large", table_id=self._long_table_id)
            command.move.command.value = bytes(size)
            async with connect(self._gateway, patience_s=0) as client:
                await client.sign_in("Large")
                play = PlayClient(client.channel)
                await self._repeat(lambda: play.send(SendRequest(command=command)), per_s=90)

        await asyncio.gather(send(2_000), send(5_000))

    async def _repeat(
        self, send: Callable[[], Awaitable[object]], per_s: float = 0, done: str = "OK"
    ) -> None:
        async for _ in paced(per_s):
            try:
                await send()
                self.outcomes[done] += 1
            except Refused as refused:
                self.outcomes[reason_name(refused.reason)] += 1
            except ConnectionError:
                self.outcomes["cut off"] += 1


LOADS: dict[str, Callable[[Load], Awaitable[None]]] = {
    "An endless header, 10 times a second": Load.endless_headers,
    f"{SILENT_SOCKETS:,} silent sockets on each port": Load.silent_sockets,
    "8 strangers send `Leave` to the long table, 90 times a second each": Load.leaves,
    "One guest restarts Suit Trail and one sits and leaves, flat out": Load.restarts_and_seats,
    "100 wrong passwords a second": Load.wrong_passwords,
    "100 refreshes a second through an unlisted proxy": Load.unlisted_proxy,
    "Commands of 2 kB and 5 kB, 90 of each a second": Load.large_commands,
}


async def paced(per_s: float) -> AsyncIterator[int]:
    """Counts at the given rate, or flat out if it is 0."""
    began_s = time.monotonic()
    for number in range(REQUESTS_MAX):
        await asyncio.sleep(began_s + number / per_s - time.monotonic() if per_s else 0)
        yield number


def prepare_sender() -> None:
    """A real sender has a machine of its own, so this one gives way to the stack."""
    os.nice(10)
    raise_open_files_limit()
    asyncio.set_event_loop(asyncio.new_event_loop())  # one for all loads, as grpcio needs


def send_load(name: str, load: Load, seconds: float) -> Counter[str]:
    """Runs in a process of its own, so that it does not delay the players' event loop."""

    async def send() -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await LOADS[name](load)

    asyncio.get_event_loop().run_until_complete(send())
    return load.outcomes


class Players:
    """House bots that draw and discard, and time each move until it is acknowledged."""

    def __init__(self, stack: LocalStack, held: AsyncExitStack, group: asyncio.TaskGroup) -> None:
        self.pausing = False
        self.latencies_s: list[float] = []
        self._stack = stack
        self._held = held
        self._group = group
        self._random = Random(0)

    async def open_table(self) -> str:
        host, *guests = [await self._sign_in() for _ in range(SEATS)]
        first = await host.sit(private_room="rummy")
        joining = (guest.sit(invitation_code=first.invitation_code) for guest in guests)
        for table in (first, *await asyncio.gather(*joining)):
            self._held.callback(self._group.create_task(self._play(table)).cancel)
        return first.id

    async def measure(self, seconds: float) -> list[float]:
        before = len(self.latencies_s)
        await asyncio.sleep(seconds)
        return self.latencies_s[before:]

    async def _sign_in(self) -> Client:
        client = await self._held.enter_async_context(connect(self._stack.gateway, receipts=False))
        await client.sign_in("Player", bot=True, bot_key=self._stack.bot_key)
        return client

    async def _play(self, table: Table) -> None:
        async for turn in table.turns():
            plain = (m for m in turn.legal_moves if m.WhichOneof("kind") in ("draw", "discard"))
            if self.pausing:
                await asyncio.sleep(self._random.uniform(*PAUSE_S))
            began_s = time.perf_counter()
            try:
                await turn.play(next(plain, turn.legal_moves[0]))
            except Refused as refused:
                if refused.reason != Reason.REASON_STALE_PROMPT:
                    raise
            else:
                self.latencies_s.append(time.perf_counter() - began_s)


class Row(NamedTuple):
    """The players' moves under one load, and how the load was answered."""

    name: str
    latencies_s: list[float]
    outcomes: Counter[str]


async def measure_loads(players: Players, load: Load, seconds: float) -> list[Row]:
    """The first row is without load. It is measured before each load, since machines drift."""
    loop, rows = asyncio.get_running_loop(), [alone := Row("None", [], Counter())]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), prepare_sender) as sender:
        await loop.run_in_executor(sender, os.getpid)
        for name in LOADS:
            alone.latencies_s.extend(await players.measure(ALONE_S))
            sending = loop.run_in_executor(sender, send_load, name, load, WARM_UP_S + seconds)
            await asyncio.sleep(WARM_UP_S)
            rows.append(Row(name, await players.measure(seconds), await sending))
            await asyncio.sleep(0.5)  # the stack drops the load's connections
    return rows


async def measure(data: Path, seconds: float, records: int) -> list[Row]:
    (rooms := data / "rooms.toml").write_text(ROOMS)
    async with (
        local_stack(data, settings={"matchmaking": {"rooms": rooms}}) as stack,
        asyncio.TaskGroup() as group,
        AsyncExitStack() as held,
    ):
        players = Players(stack, held, group)
        long_table_id = await players.open_table()
        give_up_s = time.monotonic() + LONG_TABLE_S
        while len(players.latencies_s) < records and time.monotonic() < give_up_s:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        print(f"{TABLES} tables. The long one has {len(players.latencies_s):,} moves in its log.\n")
        players.pausing = True
        await asyncio.gather(*(players.open_table() for _ in range(TABLES - 1)))
        load = Load(stack.gateway, stack.http.removeprefix("http://"), long_table_id)
        return await measure_loads(players, load, seconds)


def report(rows: list[Row]) -> bool:
    """Prints the table. A load that stopped all play, or was never answered, fails too."""
    print("| Load | Its answers | Moves | Median, ms | Against none |\n|---|---|--:|--:|--:|")
    alone_s, passed = median(rows[0].latencies_s), True
    for name, latencies_s, outcomes in rows:
        median_s = median(latencies_s or [float("inf")])
        answers = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
        figures = f"{len(latencies_s):,} | {median_s * 1000:.1f} | {median_s / alone_s:.2f}"
        print(f"| {name} | {answers} | {figures} |")
        passed &= median_s <= SLOWDOWN_MAX * alone_s and (name not in LOADS or bool(outcomes))
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=6, help="measured under each load")
    parser.add_argument("--records", type=int, default=10_000, help="of the long table")
    options = parser.parse_args()
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (SOFT_FILES, hard))  # which the stack inherits
    with TemporaryDirectory(prefix="cardhall-overload-") as folder:
        sys.exit(not report(asyncio.run(measure(Path(folder), options.seconds, options.records))))
