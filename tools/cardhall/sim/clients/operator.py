"""The simulated operator."""

from contextlib import suppress

from cardhall.api.common.v1.common_pb2 import Role
from cardhall.api.leaderboard.v1.admin_pb2 import RebuildRequest
from cardhall.api.leaderboard.v1.admin_rpc import LeaderboardAdminClient
from cardhall.api.table.v1.table_pb2 import CloseTableRequest
from cardhall.api.table.v1.table_rpc import TableAdminClient
from cardhall.client import Client, Refused
from cardhall.gateway.auth.tokens import TokenSigner
from cardhall.sim.faults.network import FaultyChannel, Network
from cardhall.sim.hosts import ServiceHost
from cardhall.sim.scheduler import Program

#: Longer than any run's clock jumps add up to.
_TOKEN_LIFE_MS = 365 * 86_400_000
_RETRY_FOR_S = 2


class SimulatedOperator:
    """Makes admin calls through the gateway, with an operator's token."""

    def __init__(self, network: Network, gateway: ServiceHost) -> None:
        self.program = Program("the operator")
        tokens = TokenSigner(gateway.secrets, gateway.world)
        self.channel = Client(
            FaultyChannel(network, self.program, network.gateways),
            gateway.world,
            token=tokens.for_staff("operator", Role.ROLE_OPERATOR, _TOKEN_LIFE_MS),
            patience_s=_RETRY_FOR_S,
        ).channel

    async def close_table(self, table_id: str) -> None:
        with suppress(Refused):
            request = CloseTableRequest(table_id=table_id, reason="A drill.")
            await TableAdminClient(self.channel).close_table(request)

    async def rebuild_leaderboards(self) -> None:
        with suppress(Refused):
            await LeaderboardAdminClient(self.channel).rebuild(RebuildRequest())
