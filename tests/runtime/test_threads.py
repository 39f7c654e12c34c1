"""Bounded thread pools."""

import asyncio
import subprocess
import sys
import threading

from cardhall.runtime.threads import ThreadPool
from cardhall.runtime.world import World
from tests.support.refusals import refused
from tests.support.waiting import until


async def test_callers_that_give_up_free_no_thread_and_a_full_pool_refuses():
    pool = ThreadPool(World(), threads=2, calls_max=3, busy="Busy.")
    started, release = [], threading.Event()

    def work():
        started.append(True)
        return release.wait(30)

    for _ in range(5):
        calls = [asyncio.create_task(pool.run(work)) for _ in range(3)]
        await asyncio.sleep(0)
        await until(lambda: len(started) >= 2)
        with refused("OVERLOADED", "Busy"):
            await pool.run(work)
        for call in calls:
            call.cancel()
        await asyncio.wait(calls)
    release.set()
    assert (await pool.run(work), len(started)) == (True, 3)


def test_work_that_hangs_does_not_keep_a_process_from_ending():
    code = (
        "import asyncio, threading; from cardhall.runtime.world import World;"
        "asyncio.run(asyncio.wait_for(World().offload(threading.Event().wait), 0.1))"
    )
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=30)
    assert b"TimeoutError" in ended.stderr
