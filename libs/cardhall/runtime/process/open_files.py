"""The process's limit on open files, of which each connection takes one."""

import asyncio
import resource
from contextlib import suppress
from pathlib import Path

import structlog

log = structlog.get_logger()

#: Linux's usual ceiling, and macOS's, which refuses more even if the hard limit is "unlimited".
_CEILINGS = (1 << 20, 10_240)
#: Below the gRPC port's share of the files, so the warning comes before that port is full.
_SHORT_AT_SHARE = 0.7
_CHECK_EVERY_S = 2
_LOG_EVERY_S = 60


def open_files_max() -> int:
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _CEILINGS[0] if soft == resource.RLIM_INFINITY else soft


def raise_open_files_limit() -> None:
    """Raises the soft limit, often 1,024, towards the hard one."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for ceiling in _CEILINGS:
        wanted = ceiling if hard == resource.RLIM_INFINITY else min(ceiling, hard)
        if wanted > open_files_max():
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


async def watch_open_files() -> None:
    """Logs a warning once a minute while most of the files are in use."""
    while True:
        await asyncio.sleep(_CHECK_EVERY_S)
        if (
            in_use := await asyncio.to_thread(_count_open_files)
        ) >= _SHORT_AT_SHARE * open_files_max():
            message = "short of open files: raise the hard limit (ulimit -Hn)"
            log.warning(message, in_use=in_use, limit=open_files_max())
            await asyncio.sleep(_LOG_EVERY_S)


def _count_open_files() -> int:
    try:
        return sum(1 for _ in Path("/dev/fd").iterdir())
    except OSError:  # not even one file is left to list them with
        return open_files_max()
