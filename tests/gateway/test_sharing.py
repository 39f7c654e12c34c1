import asyncio
import re
from contextlib import asynccontextmanager
from html.parser import HTMLParser
from io import BytesIO

import pytest
from PIL import Image, ImageChops, ImageFont
from pydantic import ValidationError

from cardhall.gateway.settings import Settings
from cardhall.gateway.sharing.share_cache import WAITING_MAX, ShareCache
from cardhall.gateway.sharing.share_page import Caption
from cardhall.gateway.sharing.share_preview import draw_preview, legible
from cardhall.table.handlers import history
from tests.client.helpers import lay
from tests.gateway.harness import Caller, Replica, nobody, real, staff, virtual
from tests.gateway.ports import open_ports
from tests.support.players import Players
from tests.support.refusals import refused
from tests.support.waiting import simulated, until

INNER = ("table", "wallet", "matchmaking")
MARKUP = '"><script>a()</script>'
CAPTION = Caption("Asha", "Suit Trail", "Arcade", "1,245", "25 December 2026", assisted=False)


class Sharer:
    def __init__(self, stack, players, client):
        self.client, self.bot = client, players.autopilot(client)
        self.call = Caller(stack.channel(), session=client.session)

    async def begin(self, room="trail-arcade"):
        table = await self.client.sit(room=room)
        await until(lambda: table.game_view)
        return table

    async def quit_a_run(self):
        table = await self.begin()
        await table.leave()
        return table.view.hand.id

    async def share(self, hand_id):
        return (await self.call("ShareService/CreateShare", hand_id=hand_id)).share

    async def shares(self, **fields):
        return await self.call("ShareService/ListShares", **fields)

    async def revoke(self, share):
        await self.call("ShareService/RevokeShare", share_id=share.id)


@asynccontextmanager
async def sharers(stack, *nicknames):
    async with stack, Players(stack) as players:
        yield [Sharer(stack, players, await players.person(name)) for name in nicknames]


async def opened(stack, share, **fields):
    return await nobody(stack)("ShareService/OpenShare", share_id=share.id, **fields)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.scripts = {}, []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        if tag == "script":
            self.scripts.append(named.get("src"))
        elif "property" in named:
            self.tags[named["property"]] = named["content"]


@simulated
async def test_a_link_shows_anybody_the_score_and_the_replay_until_it_is_revoked(tmp_path):
    stack = virtual(tmp_path, *INNER)
    async with sharers(stack, "Asha", "Bo") as (asha, bo), Replica(stack, "gateway") as other:
        table = await asha.begin()
        await asha.bot.play(table)
        share = await asha.share(table.view.hand.id)
        assert re.fullmatch("/s/[a-z2-7]{26}", share.url)
        assert share.room_name == "Arcade"
        assert await asha.share(share.hand.id) == share

        await asha.call("AccountService/Rename", nickname="Mei")
        shown = await opened(stack, share)
        (seat,) = shown.share.hand.settled.seats
        assert (seat.player.nickname, seat.score) == ("Mei", table.game_view.score)
        assert seat.score > 0
        assert shown.replay.verification.verified
        assert shown.replay.updates[-1].view.hand.game == table.view.hand.game
        assert shown.replay.updates[-1].view.hand.seats[0].player.nickname == "Mei"
        rest = await opened(stack, share, first_step=5)
        assert rest.replay.updates[:] == shown.replay.updates[5:]

        await bo.revoke(share)
        assert not (await bo.shares()).shares
        assert (await opened(other, share)).share == shown.share
        await asha.revoke(share)
        await asha.revoke(share)
        again = await asha.share(share.hand.id)
        assert again.id != share.id
        for gateway in (stack, other):
            with refused("NOT_FOUND", "revoked"):
                await opened(gateway, share)


@simulated
async def test_only_a_finished_run_of_ones_own_can_be_shared(tmp_path):
    stack = virtual(tmp_path, *INNER)
    async with sharers(stack, "Asha", "Bo") as (asha, bo):
        table = await asha.begin()
        with refused("HAND_IN_PROGRESS"):
            await asha.share(table.view.hand.id)
        await staff(stack)("TableAdminService/CloseTable", table_id=table.id, reason="Testing")
        with refused("INVALID_REQUEST", "called off"):
            await asha.share(table.view.hand.id)
        with refused("FORBIDDEN"):
            await asha.share(await bo.quit_a_run())
        with refused("NOT_FOUND"):
            await asha.share("h_unheard_of")

        mine, theirs = await asyncio.gather(asha.begin("rummy-novice"), bo.begin("rummy-novice"))
        await theirs.leave()
        await until(lambda: mine.view.hand.HasField("settled"))
        with refused("FORBIDDEN", "played alone"):
            await asha.share(mine.view.hand.id)
        assert not (await asha.shares()).shares


async def test_links_are_limited_listed_and_end_with_their_account(tmp_path, database_url):
    stack = real(tmp_path, *INNER, database_url=database_url, shares_per_account=2)
    async with sharers(stack, "Asha") as (asha,):
        first, second, third = [await asha.quit_a_run() for _ in range(3)]
        older, twice = await asyncio.gather(asha.share(first), asha.share(first))
        assert older == twice
        stack.world.ahead_ms += 1
        newer = await asha.share(second)
        with refused("LIMIT_REACHED", "2 links"):
            await asha.share(third)
        assert await asha.share(second) == newer

        page = await asha.shares(page_size=1)
        last = await asha.shares(page_size=1, page_token=page.next_page_token)
        assert ([*page.shares, *last.shares], last.next_page_token) == ([newer, older], "")
        await asha.revoke(older)
        await asha.share(third)

        operator, her = staff(stack), {"player_id": asha.call.id}
        await operator("AccountAdminService/Ban", reason="A rude name", **her)
        with refused("NOT_FOUND"):
            await opened(stack, newer)
        await operator("AccountAdminService/Unban", **her)
        assert (await opened(stack, newer)).share == newer
        await operator("AccountAdminService/ErasePlayer", **her)
        with refused("NOT_FOUND"):
            await opened(stack, newer)


@pytest.mark.parametrize("public_url", ["", " HTTPS://Play.Example.com/ "])
async def test_the_page_has_tags_and_a_picture_even_while_the_tables_are_away(tmp_path, public_url):
    stack = real(tmp_path, *INNER, public_url=public_url)
    async with sharers(stack, MARKUP) as (asha,), open_ports(stack) as ports:
        share = await asha.share(await asha.quit_a_run())
        await stack.kill("table")
        origin = "https://play.example.com" if public_url else str(ports.http.base_url)
        path = f"/s/{share.id}"
        assert share.url == (origin if public_url else "") + path

        reply = await ports.http.get(f"{path}/?from=chat")
        page = Page(reply.text)
        assert (reply.status_code, reply.headers["cache-control"]) == (200, "no-store")
        assert page.scripts == ["/app.js"]
        assert page.tags["og:title"] == f"{MARKUP} scored 0 in Suit Trail"
        assert page.tags["og:url"] == origin + path
        assert page.tags["og:image"] == f"{origin}{path}/preview.png"
        assert "scored 0" in reply.text.partition("<noscript>")[2]
        proxied = await ports.http.get(path, headers={"x-forwarded-proto": "https"})
        assert Page(proxied.text).tags["og:url"].startswith("https://")
        picture = Image.open(BytesIO((await ports.http.get(f"{path}/preview.png")).content))
        assert (picture.format, picture.size) == ("PNG", (1200, 630))

        for wrong in (path[:-1], f"{path}/more", "/s/", "/s/%00", "/s/中"):
            assert (await ports.http.get(wrong)).status_code == 404
        await asha.revoke(share)
        for ended in (path, f"{path}/preview.png"):
            reply = await ports.http.get(ended)
            assert (reply.status_code, Page(reply.text).tags) == (404, {})


def test_a_name_that_the_font_lacks_is_left_out_of_the_picture():
    font = ImageFont.load_default(24)
    shown = [legible(name, font) for name in ("Mei Lin", "José", "小美", "Ann 🎴", "Łucja")]
    assert shown == ["Mei Lin", "Jose", "", "", ""]
    nameless = draw_preview(CAPTION._replace(nickname=""), None)
    assert draw_preview(CAPTION._replace(nickname="小美"), None) == nameless
    assert draw_preview(CAPTION, None) != nameless


def test_the_longest_words_stay_clear_of_the_cards():
    longest = CAPTION._replace(nickname="W" * 24, room="W" * 40, score=f"{2**63:,}", assisted=True)
    usual, crowded = (Image.open(BytesIO(draw_preview(each, None))) for each in (CAPTION, longest))
    _, _, right, _ = ImageChops.difference(usual, crowded).getbbox()
    assert right < 660


async def test_a_crowd_has_a_thing_made_once_and_the_shelf_is_bounded():
    cache, made, go = ShareCache(bytes_max=20), [], asyncio.Event()

    async def get(key):
        async def make():
            await go.wait()
            made.append(key)
            return key.encode() * 10

        return await cache.get(key, make)

    waiting = asyncio.gather(*(get("a") for _ in range(WAITING_MAX)))
    await asyncio.sleep(0)
    with refused("OVERLOADED"):
        await get("a")
    go.set()
    assert set(await waiting) == {b"a" * 10}
    for key in "bacab":
        await get(key)
    assert made == list("abcb")


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("public_url", "play.example.com"),
        ("public_url", "https://example.com/cards"),
        ("preview_font", __file__),
        ("preview_font", "nowhere.ttf"),
    ],
)
def test_a_bad_setting_is_named(setting, value):
    with pytest.raises(ValidationError, match=f"{setting}\n.* is not"):
        Settings(**{setting: value})


@pytest.mark.parametrize("page_bytes", [2_000, history.REPLAY_BYTES_MAX])
@simulated
async def test_no_choice_of_first_step_makes_the_tables_replay_a_run_again(
    tmp_path, monkeypatch, page_bytes
):
    monkeypatch.setattr(history, "REPLAY_BYTES_MAX", page_bytes)
    stack = virtual(tmp_path, *INNER)
    async with sharers(stack, "Asha") as (asha,):
        table = await asha.begin()
        await lay(table, 6)
        await table.leave()
        share = await asha.share(table.view.hand.id)
        pages = [(await opened(stack, share)).replay]
        while pages[-1].next_step:
            pages.append((await opened(stack, share, first_step=pages[-1].next_step)).replay)
        updates = [update for page in pages for update in page.updates]
        assert (len(pages) > 1) == (page_bytes == 2_000)

        await stack.kill("table")

        for step in range(len(updates) + 2):
            replay = (await opened(stack, share, first_step=step)).replay
            assert replay.updates[:] == updates[step : replay.next_step or None]
            assert bool(replay.updates) == (step < len(updates))
        with refused("INVALID_REQUEST", "negative"):
            await opened(stack, share, first_step=-1)
