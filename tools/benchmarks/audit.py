"""Times `cardhall audit verify` and measures its memory. Exits with 1 if a target is missed.

python tools/benchmarks/audit.py [FOLDER | --checkpoint | --report]

The best bots first play the hands, which takes a few minutes. A folder keeps them for next time.
`--checkpoint` measures only the memory of verifying against a checkpoint.
`--report` measures only the memory of `cardhall audit report`.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from multiprocessing import get_context
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from cardhall.api.table.v1.events_pb2 import TableInfo
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.bots.runner import best_strategy
from cardhall.eventlog import chain, fairness
from cardhall.eventlog.decisions import prompt_id
from cardhall.eventlog.state import Table
from cardhall.games.interface import Viewer
from cardhall.games.registry import find_game
from cardhall.runtime.db.migrations import migrate, open_database
from cardhall.runtime.events import fact_follower
from cardhall.runtime.shards import SHARDS, shard_of
from cardhall.runtime.world import World
from cardhall.table.keyring import Keyring
from cardhall.table.schema import SCHEMA
from cardhall.table.storage.batch import Batch
from cardhall.table.storage.encryption import HandCipher
from cardhall.table.storage.log_identity import begin_log
from cardhall.table.storage.stretches import Stretch, StretchIds
from cardhall.wallet import schema as wallet_schema

EVENTS_PER_S_MIN = 20_000
RUMMY_EVENTS_PER_S_MIN = 25_000
MEMORY_GROWTH_MAX = 1.15
HANDS_PER_TABLE = 50
START_MS = 1_800_000_000_000
WORLD = World()


class LogWriter:
    """Plays a table's hands with the table service's own code, but with no service."""

    def __init__(self, game_name: str, keyring: Keyring, batch: Batch, random: Random) -> None:
        self.keyring, self.batch, self.random = keyring, batch, random
        game = find_game(game_name)
        info = TableInfo(id=self.new_id("t"), game=game.name, rules_version=game.rules_version)
        info.settings.Pack(game.default_settings())
        info.stack_max = game.seating(game.default_settings()).stack_min * HANDS_PER_TABLE
        self.table = Table(info)
        self.strategy = best_strategy(game_name)
        self.now_ms = START_MS
        self.stretch: Stretch | None = None
        self._cipher: HandCipher | None = None

    def new_id(self, prefix: str) -> str:
        """Seeded, since a hand's id is part of the shuffle."""
        return f"{prefix}_{self.random.randbytes(8).hex()}"

    def seat(self, player_id: str) -> None:
        buy_in = {"table": self.table.info, "chips": self.table.info.stack_max}
        offer = {"id": self.new_id("o"), "player": {"id": player_id}, "buy_in": buy_in}
        self.write(offer={"table_id": self.table.id, **offer})

    def play_hand(self) -> None:
        table, hand_id = self.table, self.new_id("h")
        while len(table.seatings) < table.limits.players_min:
            self.seat(self.new_id("p"))
        seed = self.random.randbytes(fairness.SEED_BYTES)
        statement = fairness.commitment_statement(hand_id, fairness.seed_commitment(hand_id, seed))
        self.write(act={"open_hand": {"hand_id": hand_id, "seed": seed, **self.sign(statement)}})
        assert table.hand is not None
        secrets = {player_id: self.random.randbytes(32) for player_id in table.hand.seats}
        for player_id, secret in secrets.items():
            value = fairness.entropy_commitment(hand_id, player_id, secret)
            self.send(player_id, commit_entropy={"hand_id": hand_id, "value": value})
        for player_id, secret in secrets.items():
            self.send(player_id, reveal_entropy={"hand_id": hand_id, "value": secret})
        while table.live_hand:
            self.move()
        self.write(act={"seal_hand": self.sign(fairness.seal_statement(hand_id, table.head_hash))})

    def move(self) -> None:
        game, hand = self.table.game, self.table.hand
        assert hand is not None
        for player_id, seat in hand.seats.items():
            if prompt := game.prompt(hand.play, seat):
                view, moves = game.view(hand.play, Viewer(seat)), game.legal_moves(hand.play, seat)
                move = Record().command.move
                move.prompt_id = prompt_id(hand, prompt.number)
                move.command.Pack(self.choose(player_id, view, moves))
                return self.send(player_id, move=move)
        raise AssertionError("nobody has a move")

    def choose(self, player_id: str, view: Any, moves: Sequence[Any]) -> Any:
        return self.strategy(view, moves, self.random)

    def sign(self, statement: bytes) -> dict[str, object]:
        return dict(zip(("key_id", "signature"), self.keyring.sign(statement), strict=True))

    def send(self, player_id: str, **kind: Any) -> None:
        command = {"request_id": self.new_id("r"), "table_id": self.table.id, **kind}
        self.write(actor=player_id, command=command)

    def write(self, **cause: Any) -> None:
        entry = chain.append(self.table, Record(time_ms=self.now_ms, **cause))
        assert entry is not None
        shard = shard_of(self.table.id)
        table, batch = self.table, self.batch
        if table.between_hands:
            self._cipher = None
        elif self._cipher is None:
            self._cipher = HandCipher(key := WORLD.random_bytes(32), table.sequence)
            batch.add_hand_key(shard, table.id, table.sequence, key, published=True)
        self.stretch = batch.add_record(table, shard, self.stretch, entry, None, None, self._cipher)


class VoidingWriter(LogWriter):
    """Voids each hand after its deal. A short hand has as many leaves as a long one."""

    def move(self) -> None:
        self.write(act={"void_hand": {"reason": "A benchmark"}})


async def play(data: Path, game: str, hands: int, kind: type[LogWriter] = LogWriter) -> None:
    """Brings a data folder up to so many hands."""
    db = await open_database("table", data, "", WORLD)
    await migrate(db, SCHEMA)
    keyring = await Keyring.open(db, data / "secrets", WORLD)
    fact_heads = [await db.fetch_value("SELECT count(*) FROM facts")] * SHARDS
    stretch_ids = StretchIds()
    await stretch_ids.skip_past_stored(db)
    while (played := await db.fetch_value("SELECT count(*) FROM hands")) < hands:
        writer = kind(game, keyring, Batch(fact_heads, stretch_ids), Random(played))
        for _ in range(HANDS_PER_TABLE):
            writer.play_hand()
        async with db.transaction() as tx:
            await writer.batch.write(tx)
    await db.close()


def play_in_subprocess(data: Path, game: str, hands: int) -> None:
    """In a process of its own, since a child's peak memory starts at its parent's."""
    player = get_context("fork").Process(target=lambda: asyncio.run(play(data, game, hands)))
    player.start()
    player.join()


class Measurement(NamedTuple):
    """What one run of `cardhall audit verify` cost."""

    events: int
    cpu_s: float
    wall_s: float
    #: Of the largest process.
    peak_mb: float


def verify(data: Path, hands: int, *options: str) -> Measurement:
    command = [
        sys.executable,
        "-m",
        "cardhall.cli",
        "audit",
        "verify",
        "--json",
        "--data",
        str(data),
    ]
    began = time.perf_counter()
    with subprocess.Popen(
        [*command, *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout is not None
        report = json.load(process.stdout)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    assert (report["verified"], report["failures"]) == (hands, [])
    peak_mb = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    cpu_s = usage.ru_utime + usage.ru_stime
    return Measurement(report["events"], cpu_s, time.perf_counter() - began, peak_mb)


def measure(folder: Path) -> bool:
    runs = {}
    play_in_subprocess(folder / "empty", "rummy", 0)
    start_up = verify(folder / "empty", 0)
    print("game     hands  processes     events  per CPU s    per s  cores busy  peak MB")
    for game, hands, options in [
        *((game, 1_000, ["--workers", "1"]) for game in ("thirty", "trail")),
        ("rummy", 10_000, ["--workers", "1"]),
        ("rummy", 1_000, []),
        ("rummy", 10_000, []),
    ]:
        data = folder / f"{game}-{hands}"
        play_in_subprocess(data, game, hands)
        run = verify(data, hands, *options)
        run = run._replace(cpu_s=run.cpu_s - start_up.cpu_s, wall_s=run.wall_s - start_up.wall_s)
        runs[game, hands, bool(options)] = run
        print(
            f"{game:<7}{hands:>7,}{'one' if options else 'all':>11}{run.events:>11,}"
            f"{run.events / run.cpu_s:>11,.0f}{run.events / run.wall_s:>9,.0f}"
            f"{run.cpu_s / run.wall_s:>12.1f}{run.peak_mb:>9.0f}",
            flush=True,
        )
    growth = runs["rummy", 10_000, False].peak_mb / runs["rummy", 1_000, False].peak_mb
    slowest = min(run.events / run.cpu_s for (*_, alone), run in runs.items() if alone)
    print(f"Times leave out the command's start-up, {start_up.cpu_s:.1f} s of CPU.")
    print(f"Ten times the hands take {growth:.2f} times the memory.")
    rummy = runs["rummy", 10_000, True]
    is_fast = slowest >= EVENTS_PER_S_MIN and rummy.events / rummy.cpu_s >= RUMMY_EVENTS_PER_S_MIN
    return is_fast and growth <= MEMORY_GROWTH_MAX


async def fill_for_checkpoint(data: Path, hands: int) -> None:
    await play(data, "thirty", hands, VoidingWriter)
    table, wallet = [await open_database(name, data, "", WORLD) for name in ("table", "wallet")]
    async with table.transaction() as tx:
        await begin_log(tx, WORLD.new_id("log"))
    await migrate(wallet, wallet_schema.SCHEMA)
    await migrate(wallet, fact_follower.FOLLOWER_SCHEMA)
    await table.close()
    await wallet.close()


def saved_checkpoint_of(data: Path, hands: int) -> Path:
    """Fills the folder first."""
    filler = get_context("fork").Process(
        target=lambda: asyncio.run(fill_for_checkpoint(data, hands))
    )
    filler.start()
    filler.join()
    command = [sys.executable, "-m", "cardhall.cli", "audit", "checkpoint", "--data", str(data)]
    saved = data / "checkpoint.txt"
    saved.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return saved


def peak_mb_with_checkpoint(data: Path, hands: int) -> float:
    saved = saved_checkpoint_of(data, hands)
    run = verify(data, hands, "--workers", "1", "--checkpoint", str(saved))
    print(f"{hands:>7,} hands: {run.cpu_s:5.1f} s of CPU, {run.peak_mb:.0f} MB", flush=True)
    return run.peak_mb


def measure_with_checkpoint(folder: Path) -> bool:
    small, large = (peak_mb_with_checkpoint(folder / str(n), n) for n in (2_000, 20_000))
    print(f"Ten times the hands take {large / small:.2f} times the memory.")
    return large / small <= MEMORY_GROWTH_MAX


def peak_mb_of_report(data: Path, hands: int) -> float:
    saved_checkpoint_of(data, hands)
    command = [sys.executable, "-m", "cardhall.cli", "audit", "report", "--json", "--workers", "1"]
    command += ["--data", str(data), "--html", str(data / "report.html")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        report = json.load(process.stdout)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    checked = report["verification"]
    assert report["hands"] == checked["hands_verified"] == hands
    peak_mb = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    cpu_s = usage.ru_utime + usage.ru_stime
    print(f"{hands:>7,} hands: {cpu_s:5.1f} s of CPU, {peak_mb:.0f} MB. {report['verdict']}")
    return peak_mb


def measure_report(folder: Path) -> bool:
    small, large = (peak_mb_of_report(folder / str(n), n) for n in (1_000, 10_000))
    print(f"Ten times the hands take {large / small:.2f} times the memory.")
    return large / small <= MEMORY_GROWTH_MAX


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] == ["--report"]:
            sys.exit(0 if measure_report(Path(scratch)) else 1)
        if sys.argv[1:] == ["--checkpoint"]:
            sys.exit(0 if measure_with_checkpoint(Path(scratch)) else 1)
        sys.exit(0 if measure(Path(sys.argv[1] if sys.argv[1:] else scratch)) else 1)
