"""Guessing passwords is bounded, and does not lock the owner out."""

from collections import Counter

from cardhall.refusals import Refused
from cardhall.runtime import rpc
from tests.gateway.harness import METHODS, guest, staff, virtual
from tests.support.waiting import simulated

LOGIN = {"login_name": "asha", "password": "correct horse"}
LIMITS = {"password_tries_per_hour": 2, "trusted_proxies": "127.0.0.0/8"}
HOME, CAFE = "198.51.100.1", "198.51.100.2"


async def call(stack, address, name, metadata=(), **fields):
    method = METHODS[f"AccountService/{name}"]
    metadata = [*metadata, ("x-forwarded-for", address)]
    try:
        await stack.channel().unary(method, method.request_type(**fields), metadata)
    except Refused as refused:
        return rpc.reason_name(refused.reason)
    return "OK"


async def register(stack):
    owner = await guest(stack)
    assert await call(stack, HOME, "AddPassword", owner.metadata, **LOGIN) == "OK"
    return owner


def sign_in(stack, address, **changes):
    return call(stack, address, "SignInWithPassword", **LOGIN | changes)


async def guesses(stack, addresses, each):
    return Counter(
        [
            await sign_in(stack, f"192.0.2.{number}", password="a wrong guess")
            for number in range(addresses)
            for _ in range(each)
        ]
    )


@simulated
async def test_guesses_from_one_address_do_not_lock_the_owner_out_of_another(tmp_path):
    async with virtual(tmp_path, **LIMITS) as stack:
        await register(stack)
        assert await guesses(stack, 1, 50) == {"WRONG_CREDENTIALS": 2, "RATE_LIMITED": 48}
        assert await sign_in(stack, CAFE) == "OK"


@simulated
async def test_guesses_from_many_addresses_are_bounded_and_the_owner_gets_in(tmp_path):
    async with virtual(tmp_path, **LIMITS) as stack:
        await register(stack)
    async with virtual(tmp_path, **LIMITS) as stack:
        assert await sign_in(stack, CAFE) == "OK"
        assert (await guesses(stack, 60, 3))["WRONG_CREDENTIALS"] == 20
        assert await sign_in(stack, "203.0.113.1") == "RATE_LIMITED"
        assert [await sign_in(stack, HOME), await sign_in(stack, CAFE)] == ["OK", "OK"]


@simulated
async def test_addresses_are_stored_as_digests_and_erased_with_the_account(tmp_path):
    async with virtual(tmp_path, **LIMITS) as stack:
        owner, db = await register(stack), stack.running["gateway"].env.db
        stored = await db.fetch_value("SELECT known_addresses FROM accounts")
        assert stored
        assert HOME not in stored
        await staff(stack)("AccountAdminService/ErasePlayer", player_id=owner.id)
        assert not await db.fetch_value("SELECT known_addresses FROM accounts")


@simulated
async def test_a_right_password_cannot_be_hashed_without_end(tmp_path):
    async with virtual(tmp_path, calls_per_second=3, **LIMITS) as stack:
        await register(stack)
        assert [await sign_in(stack, CAFE) for _ in range(4)] == ["OK"] * 3 + ["RATE_LIMITED"]
