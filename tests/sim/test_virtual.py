"""The virtual loop refuses what would make a run unrepeatable."""

import asyncio
import threading

import pytest

from cardhall.sim.virtual import run_virtually


def test_a_callback_from_another_thread_stops_the_run():
    async def use_a_thread():
        loop = asyncio.get_running_loop()
        thread = threading.Thread(target=loop.call_soon_threadsafe, args=[lambda: None])
        thread.start()
        thread.join()
        await asyncio.sleep(1)

    with pytest.raises(RuntimeError, match="a thread woke the virtual loop"):
        run_virtually(use_a_thread())
