"""Fails fast, with advice, when no gateway answers at an address."""

from cardhall.api.gateway.v1.account_pb2 import GetAccountRequest
from cardhall.cli.common.output import CommandError
from cardhall.client import Client, Reason, Refused
from cardhall.runtime import rpc

_FIRST_CONTACT_S = 3


async def check_reachable(channel: rpc.Channel, gateway: str) -> None:
    """A gateway answers a call that has no token by asking for one."""
    try:
        await Client(channel, patience_s=_FIRST_CONTACT_S).accounts.get_account(GetAccountRequest())
    except Refused as refused:
        if refused.reason != Reason.REASON_UNAUTHENTICATED:
            raise CommandError(
                f"no gateway answers at {gateway}. Start one with `cardhall up`, or check "
                "--gateway, --tls and --ca-file."
            ) from None
