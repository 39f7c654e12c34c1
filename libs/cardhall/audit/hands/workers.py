"""Runs checks in a process pool, with a bounded number in flight so that memory stays flat."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack

from cardhall.audit.hands.report import VerificationReport

Check = Callable[[], VerificationReport]

#: Enough checks to outweigh the cost of sending them to another process.
_BATCH_CHECKS = 32
#: A job of fewer batches than this is over before other processes would have started.
_BATCHES_BEFORE_WORKERS = 4


def _run(batch: Sequence[Check]) -> VerificationReport:
    report = VerificationReport()
    for check in batch:
        report.add(check())
    return report


async def _batches(checks: AsyncIterator[Check]) -> AsyncIterator[list[Check]]:
    batch = []
    async for check in checks:
        batch.append(check)
        if len(batch) == _BATCH_CHECKS:
            yield batch
            batch = []
    yield batch


async def run_checks(
    checks: AsyncIterator[Check], workers: int
) -> AsyncGenerator[VerificationReport, None]:
    """The reports of batches, in order. One worker means this thread and no other."""
    in_flight: deque[asyncio.Future[VerificationReport]] = deque()
    pool, done_here = None, 0
    with ExitStack() as stack:
        async for batch in _batches(checks):
            if workers == 1 or done_here < _BATCHES_BEFORE_WORKERS:
                done_here += 1
                yield _run(batch)
                await asyncio.sleep(0)
                continue
            if pool is None:
                pool = _start(workers)
                stack.callback(pool.shutdown, cancel_futures=True)
            in_flight.append(asyncio.wrap_future(pool.submit(_run, batch)))
            if len(in_flight) > 2 * workers:
                yield await in_flight.popleft()
        while in_flight:
            yield await in_flight.popleft()


def _start(workers: int) -> ProcessPoolExecutor:
    # Forking is not safe once gRPC has started its threads.
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _exit_with_parent)


def _exit_with_parent() -> None:
    """Ctrl-C is the parent's to handle, and a parent that is killed leaves no worker behind."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def end_with_parent() -> None:
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
