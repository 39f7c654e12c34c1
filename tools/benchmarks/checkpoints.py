"""Measures the memory of `cardhall audit verify --checkpoint`. Exits with 1 unless it stays flat.

python tools/benchmarks/checkpoints.py [HANDS]

Each hand is voided after its deal, since a short hand has as many leaves as a long one.
"""

import asyncio
import subprocess
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

from audit import MEMORY_GROWTH_MAX, WORLD, LogWriter, play, verify

from cardhall.runtime.db.migrations import migrate, open_database
from cardhall.table.storage.log_identity import begin_log
from cardhall.wallet.schema import SCHEMA


class VoidingWriter(LogWriter):
    """Voids each hand instead of making its first move."""

    def move(self) -> None:
        self.write(act={"void_hand": {"reason": "A benchmark"}})


async def fill(data: Path, hands: int) -> None:
    await play(data, "thirty", hands, VoidingWriter)
    table = await open_database("table", data, "", WORLD)
    async with table.transaction() as tx:
        await begin_log(tx, WORLD.new_id("log"))
    await table.close()
    wallet = await open_database("wallet", data, "", WORLD)
    await migrate(wallet, SCHEMA)
    await wallet.close()


def peak_mb(data: Path, hands: int) -> float:
    filler = get_context("fork").Process(target=lambda: asyncio.run(fill(data, hands)))
    filler.start()
    filler.join()
    command = [sys.executable, "-m", "cardhall.cli", "audit", "checkpoint", "--data", str(data)]
    saved = data / "checkpoint.txt"
    saved.write_bytes(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    run = verify(data, hands, "--workers", "1", "--checkpoint", str(saved))
    print(f"{hands:>7,} hands: {run.cpu_s:5.1f} s of CPU, {run.peak_mb:.0f} MB", flush=True)
    return run.peak_mb


if __name__ == "__main__":
    fewer = int(sys.argv[1]) if sys.argv[1:] else 2_000
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (peak_mb(Path(scratch, str(n)), n) for n in (fewer, 10 * fewer))
    print(f"Ten times the hands take {large / small:.2f} times the memory.")
    sys.exit(0 if large / small <= MEMORY_GROWTH_MAX else 1)
