"""Signal handling and the count of CPU cores, for long-running commands."""

import asyncio
import os
import signal


def cancel_on_signal() -> None:
    """Has Ctrl-C and SIGTERM cancel the calling task, so that it stops what it started."""
    task = asyncio.current_task()
    assert task
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)


def cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)  # not on macOS
    return len(allowed(0)) if allowed else os.cpu_count() or 1
