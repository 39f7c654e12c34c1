"""A throwaway stack, which the environment cannot point at a real one's data."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from cardhall.runtime.settings import ServiceSettings
from cardhall.stack.local import LocalStack, local_stack

#: The shared settings say where data, keys, NATS and peers are. A service's own only tune it.
_HIDDEN = {
    f"CARDHALL_{name.upper()}"
    for name in (*ServiceSettings.model_fields, "config", "http_listen")
    if not name.startswith("log_")
}


@asynccontextmanager
async def scratch_stack(
    data: Path, *, settings: Mapping[str, Mapping[str, Any]] = {}, **options: Any
) -> AsyncIterator[LocalStack]:
    """Like `local_stack`. The variables stay hidden while it runs, from restarted services too."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.upper() in _HIDDEN}
    try:
        async with local_stack(data, settings=settings, **options) as stack:
            yield stack
    finally:
        os.environ.update(hidden)
