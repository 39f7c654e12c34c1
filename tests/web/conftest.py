import asyncio
import shutil

import pytest
from playwright.async_api import async_playwright, expect

from tests.web.browser_user import (
    DESKTOP,
    NOTE_LAST_CLICK,
    PATIENCE_MS,
    PHONE,
    PLAIN_HOST,
    BrowserUser,
)
from tests.web.screens import Screens
from tests.web.stack import ServedStack

#: `make test-firefox` runs it.
collect_ignore = ["firefox"]

GUIDES_SEEN = """
if (location.host) localStorage["cardhall.guided"] ??= '["rummy", "thirty", "trail"]'
"""


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    stack = ServedStack(tmp_path_factory.mktemp("stack"))
    stack.start()
    yield stack
    stack.stop()


@pytest.fixture
async def visit(stack):
    """Opens the page in a new browser profile. Any error in its console fails the test."""
    # The shell is Chromium without its own windows and toolbars, and takes a third less CPU.
    chromium = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    assert chromium, "These tests need Chromium on PATH: apt-get install chromium"
    only_loopback = f"MAP {PLAIN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    flags = [f"--host-resolver-rules={only_loopback}", "--no-proxy-server", "--disable-gpu"]
    expect.set_options(timeout=PATIENCE_MS)
    users = []

    async def open_page(
        nickname=None, *, phone=False, motion=False, host="127.0.0.1", guided=False, **options
    ):
        context = await browser.new_context(
            **(PHONE if phone else DESKTOP),
            reduced_motion="no-preference" if motion else "reduce",
            **{"locale": "en-US", "service_workers": "block", **options},
        )
        context.set_default_timeout(PATIENCE_MS)
        if not guided:
            await context.add_init_script(GUIDES_SEEN)
        await context.add_init_script(NOTE_LAST_CLICK)
        user = BrowserUser(await context.new_page(), touch=phone)
        users.append(user)
        await user.page.goto(stack.web.replace("127.0.0.1", host))
        if nickname:
            await user.sign_in(nickname)
        return user

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
        yield open_page
        await browser.close()
    assert [error for user in users for error in user.errors] == []


@pytest.fixture
def screens():
    """Any fault that it has noted fails the test."""
    screens = Screens()
    yield screens
    assert not screens.faults, "\n".join(screens.faults)


@pytest.fixture
async def bots(stack):
    """Sends bots to a room, until the end of the test."""
    tasks = []

    def send(room, *nicknames, **options):
        tasks.extend(asyncio.create_task(stack.bot(name, room, **options)) for name in nicknames)

    yield send
    for task in tasks:
        task.cancel()
    outcomes = await asyncio.gather(*tasks, return_exceptions=True)
    assert [outcome for outcome in outcomes if isinstance(outcome, Exception)] == []
