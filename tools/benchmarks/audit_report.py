"""Measures the memory of `cardhall audit report`. Exits with 1 if it grows with the hands.

python tools/benchmarks/audit_report.py [FOLDER]

The hands are of Suit Trail, which needs no transfers. A folder keeps them for next time.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from audit import MEMORY_GROWTH_MAX, WORLD, play_in_subprocess

from cardhall.runtime.db.migrations import migrate, open_database
from cardhall.wallet.schema import SCHEMA


async def add_empty_wallet(data: Path) -> None:
    db = await open_database("wallet", data, "", WORLD)
    await migrate(db, SCHEMA)
    await db.close()


def peak_mb(data: Path, hands: int) -> float:
    command = [sys.executable, "-m", "cardhall.cli", "audit", "report", "--json", "--workers", "1"]
    command += ["--data", str(data), "--html", str(data / "report.html")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        report = json.load(process.stdout)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    assert (report["hands"], report["verified"]) == (hands, True), report["failures"][:3]
    peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    print(f"{hands:>7,} hands: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {peak:.0f} MB")
    return peak


def measure(folder: Path) -> bool:
    folders = {hands: folder / f"trail-{hands}" for hands in (1_000, 10_000)}
    for hands, data in folders.items():
        play_in_subprocess(data, "trail", hands)
    for data in folders.values():
        asyncio.run(add_empty_wallet(data))
    few, many = (peak_mb(data, hands) for hands, data in folders.items())
    print(f"Ten times the hands take {many / few:.2f} times the memory.")
    return many / few <= MEMORY_GROWTH_MAX


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if measure(Path(sys.argv[1] if sys.argv[1:] else scratch)) else 1)
