import asyncio
from ipaddress import ip_network

import pytest
from structlog.testing import capture_logs

from cardhall.api.table.v1.play_pb2 import Command, Leave, Watch
from cardhall.gateway.bounded_cache import BoundedCache
from cardhall.gateway.client_address import client_address
from cardhall.gateway.settings import Settings
from cardhall.runtime import rpc
from cardhall.runtime.settings import SettingsError, load_settings
from tests.gateway.harness import Stream, guest, nobody, reason, virtual
from tests.support.refusals import refused
from tests.support.waiting import simulated, until

LEAVE = Command(request_id="r", table_id="t_none", leave=Leave())


@simulated
async def test_commands_are_limited_by_account_across_streams_and_calls(tmp_path):
    async with virtual(tmp_path, "table", commands_per_second=5) as stack:
        asha, mei = await guest(stack), await guest(stack)
        async with Stream(asha) as stream:
            await asyncio.sleep(1)
            for _ in range(12):
                stream.send(command=LEAVE)
            await until(lambda: len(stream.answers) == 12)
            assert sorted(map(reason, stream.answers)) == ["NOT_FOUND"] * 10 + ["RATE_LIMITED"] * 2
            with refused("NOT_FOUND"):
                await mei("PlayService/Send", command=LEAVE)
            with refused("RATE_LIMITED") as caught:
                await asha("PlayService/Send", command=LEAVE)
            await asyncio.sleep(caught.value.retry_after_ms / 1000)
            assert reason(await stream.answer_to(LEAVE)) == "NOT_FOUND"


@simulated
async def test_calls_are_limited_with_and_without_a_token(tmp_path):
    async with virtual(tmp_path, calls_per_second=1) as stack:
        asha = await guest(stack)
        for _ in range(2):
            await asha.account()
        with refused("RATE_LIMITED"):
            await asha.account()
        for _ in range(9):
            await guest(stack)
        with refused("RATE_LIMITED", "from this address"):
            await nobody(stack)("AccountService/Refresh")


@pytest.mark.parametrize("proxies", ["", "127.0.0.0/8"])
@simulated
async def test_sign_ups_are_limited_by_an_address_that_only_a_trusted_proxy_can_name(
    tmp_path, proxies
):
    async with virtual(tmp_path, sign_ups_per_hour=1, trusted_proxies=proxies) as stack:
        await guest(stack, metadata=[("x-forwarded-for", "192.0.2.1")])
        with refused("RATE_LIMITED", "sign-ups"):
            await guest(stack, metadata=[("x-forwarded-for", "192.0.2.9, 192.0.2.1")])
        neighbour = guest(stack, metadata=[("x-forwarded-for", "192.0.2.2")])
        if proxies:
            await neighbour
        else:
            with refused("RATE_LIMITED"):
                await neighbour


@pytest.mark.parametrize(
    ("peer", "forwarded", "address"),
    [
        ("::ffff:10.0.0.1", "192.0.2.1, 10.0.0.2", "192.0.2.1"),
        ("10.0.0.1", "nonsense", "10.0.0.1"),
        ("10.0.0.1", "192.0.2.1:50123, 10.0.0.2:443", "192.0.2.1"),
        ("10.0.0.1", "[2001:db8::1]:50123", "2001:db8::/64"),
        ("10.0.0.1", "[2001:db8::1]", "2001:db8::/64"),
        ("10.0.0.1", "::ffff:192.0.2.1:50123", "192.0.2.1"),
        ("2001:db8::1:2", "192.0.2.1", "2001:db8::/64"),
    ],
)
def test_the_clients_address_is_the_last_that_is_no_proxy(peer, forwarded, address):
    metadata = [(rpc.PEER_KEY, peer), ("x-forwarded-for", forwarded)]
    assert client_address(metadata, [ip_network("10.0.0.0/8")]) == address


@pytest.mark.parametrize(
    ("proxies", "header", "lines"),
    [
        ("", ("x-forwarded-for", "192.0.2.1"), 1),
        ("", ("forwarded", "for=192.0.2.1"), 1),
        ("", ("user-agent", "curl"), 0),
        ("127.0.0.0/8", ("x-forwarded-for", "192.0.2.1"), 0),
        ("127.0.0.0/8", ("x-forwarded-for", "unknown"), 1),
        ("127.0.0.0/8", ("x-real-ip", "192.0.2.1"), 1),
    ],
)
@simulated
async def test_forwarded_headers_that_go_unused_are_logged_once(tmp_path, proxies, header, lines):
    async with virtual(tmp_path, trusted_proxies=proxies) as stack:
        with capture_logs() as logs:
            for _ in range(3):
                await guest(stack, metadata=[header])
        assert sum("trusted_proxies" in line["event"] for line in logs) == lines


@simulated
async def test_one_account_cannot_keep_the_database_writing(tmp_path):
    async with virtual(tmp_path) as stack:
        asha = await guest(stack)
        for name, fields in (
            ("Rename", {"nickname": "Mei"}),
            ("Refresh", {"refresh_token": asha.session.refresh_token}),
        ):
            for _ in range(100):
                await asha(f"AccountService/{name}", **fields)
            with refused("RATE_LIMITED", "this account"):
                await asha(f"AccountService/{name}", **fields)


@simulated
async def test_streams_and_watches_are_limited(tmp_path):
    async with virtual(tmp_path, streams_per_account=1, watches_per_stream=1) as stack:
        asha = await guest(stack)
        async with Stream(asha) as first, Stream(asha) as second:
            assert await second.end() == "LIMIT_REACHED"
            for table_id in ("t_a", "t_a", "t_b"):
                first.send(watch=Watch(table_id=table_id))
            (ended,) = await until(lambda: first.ended)
            assert (ended.table_id, reason(ended)) == ("t_b", "LIMIT_REACHED")
        await asyncio.sleep(0.1)
        async with Stream(asha) as third:
            assert third.refusal is None


def test_a_cache_keeps_only_its_newest():
    cache = BoundedCache()
    for number in range(120_000):
        cache[str(number)] = number
    assert len(cache) <= 50_000
    assert cache["119999"] == 119_999


def test_settings_are_read_as_people_type_them(monkeypatch):
    for typed in ("HTTPS://A.example:443/, http://b:81", '["https://a.example", "http://b:81"]'):
        monkeypatch.setenv("CARDHALL_ALLOWED_ORIGINS", typed)
        origins = load_settings(Settings, "gateway").allowed_origins
        assert origins == ("https://a.example", "http://b:81")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("allowed_origins", "a.example"),
        ("allowed_origins", "[broken"),
        ("trusted_proxies", "everyone"),
        ("commands_per_second", "0"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"CARDHALL_{name.upper()}", value)
    with pytest.raises(SettingsError, match=name):
        load_settings(Settings, "gateway")
