"""Running a test under the virtual clock, and waiting on conditions under either clock."""

import asyncio
import functools
import inspect

from cardhall.sim.virtual import run_virtually


def simulated(test):
    """Runs an async test on the virtual loop, where `asyncio.sleep` moves the clock at no cost."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        run_virtually(test(*arguments, **fixtures))

    return run


async def until(condition, timeout_s=60, every_s=0.02):
    """Returns the first truthy value of a plain or async function."""
    async with asyncio.timeout(timeout_s):
        while True:
            value = condition()
            if inspect.isawaitable(value):
                value = await value
            if value:
                return value
            await asyncio.sleep(every_s)
