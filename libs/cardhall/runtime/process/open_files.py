"""The process's limit on open files, of which each connection takes one."""

import asyncio
import os
import resource
from contextlib import suppress

import structlog

log = structlog.get_logger()

#: Linux's usual ceiling, and macOS's, which refuses more even if the hard limit is "unlimited".
_CEILINGS = (1 << 20, 10_240)
#: Below the gRPC port's share of the files, so the warning comes before that port is full.
_SHORT_AT_SHARE = 0.7
_CHECK_EVERY_S = 1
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
        if (in_use := _open_at_least()) >= _SHORT_AT_SHARE * open_files_max():
            message = "short of open files: raise the hard limit (ulimit -Hn)"
            log.warning(message, in_use=in_use, limit=open_files_max())
            await asyncio.sleep(_LOG_EVERY_S)


def _open_at_least() -> int:
    """A file gets the lowest free descriptor, so all below it are in use."""
    try:
        descriptor = os.open(os.devnull, os.O_RDONLY)
    except OSError:
        return open_files_max()
    os.close(descriptor)
    return descriptor
