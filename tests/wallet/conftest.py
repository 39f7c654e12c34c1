from contextlib import AsyncExitStack

import pytest

from cardhall.stack.in_process import InProcessStack
from tests.wallet.bank import Bank, SteppedWorld


@pytest.fixture
async def open_bank(tmp_path):
    """`await open_bank(**settings)`. When the test ends, the whole ledger is checked."""
    async with AsyncExitStack() as exits:

        async def start(services=("wallet",), others=None, **settings):
            overrides = {"wallet": settings, **(others or {})}
            stack = InProcessStack(tmp_path, SteppedWorld(), services=services, settings=overrides)
            bank = Bank(await exits.enter_async_context(stack))
            exits.push_async_callback(bank.check_books)
            return bank

        yield start


@pytest.fixture
async def bank(open_bank, database_url):
    return await open_bank(database_url=database_url, test_store=True)
