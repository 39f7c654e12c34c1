"""A Play stream that is refused as it opens. grpcio loses the status if a write meets it."""

import pytest

from cardhall.client import Client
from cardhall.runtime.rpc.grpc_client import GrpcChannel
from tests.gateway.harness import guest, real, staff
from tests.gateway.ports import open_ports
from tests.support.refusals import refused


class CountingChannel(GrpcChannel):
    streams = writes = 0

    def stream(self, method, request, metadata):
        self.streams += 1
        return super().stream(method, self._counted(request), metadata)

    async def _counted(self, requests):
        async for request in requests:
            self.writes += 1
            yield request


@pytest.mark.parametrize("reason", ["TOKEN_EXPIRED", "BANNED"])
async def test_the_client_learns_the_reason_from_its_first_stream(tmp_path, reason):
    async with real(tmp_path) as stack, open_ports(stack) as ports:
        asha = await guest(stack)
        if reason == "BANNED":
            await staff(stack)("AccountAdminService/Ban", player_id=asha.id, reason="Cheating")
        else:
            stack.world.ahead_ms = 2 * 3_600_000
        channel = CountingChannel(ports.address)
        try:
            for _ in range(50):
                async with Client(channel, token=asha.token) as client:
                    with refused(reason):
                        await client.watch("t_any")
        finally:
            await channel.close()
        assert (channel.streams, channel.writes) == (50, 0)
