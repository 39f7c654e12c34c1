from contextlib import AsyncExitStack

import pytest

from cardhall.stack.in_process import InProcessStack
from tests.wallet.harness import SteppedWorld, WalletHarness


@pytest.fixture
async def open_harness(tmp_path):
    """`await open_harness(**settings)`. When the test ends, the whole ledger is checked."""
    async with AsyncExitStack() as exits:

        async def start(services=("wallet",), others=None, **settings):
            overrides = {"wallet": settings, **(others or {})}
            stack = InProcessStack(tmp_path, SteppedWorld(), services=services, settings=overrides)
            harness = WalletHarness(await exits.enter_async_context(stack))
            exits.push_async_callback(harness.check_ledger)
            exits.push_async_callback(harness.check_issues)
            return harness

        yield start


@pytest.fixture
async def harness(open_harness, database_url):
    return await open_harness(database_url=database_url, test_store=True)
