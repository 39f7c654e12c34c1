"""AccountAdminService: operators' calls about accounts."""

from cardhall.api.gateway.v1 import admin_pb2 as pb
from cardhall.api.gateway.v1.account_pb2 import Account
from cardhall.api.gateway.v1.admin_rpc import AccountAdminHandlers
from cardhall.characters import first_control
from cardhall.gateway.auth import accounts
from cardhall.gateway.auth.authentication import Authenticator
from cardhall.gateway.operators.operator_log import OperatorLog
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.rpc.paging import page_key, page_size, page_token

BAN_REASON_MAX = 200


class AccountAdminService(AccountAdminHandlers):
    """Bans, unbans and erases accounts, and lists the operator log."""

    def __init__(self, authenticator: Authenticator, operator_log: OperatorLog) -> None:
        self._authenticator = authenticator
        self._operator_log = operator_log

    async def ban(self, request: pb.BanRequest, caller: rpc.Caller) -> pb.BanResponse:
        reason = request.reason.strip()
        if not 0 < len(reason) <= BAN_REASON_MAX or first_control(reason):
            message = f"Give a reason for the ban: one line of 1 to {BAN_REASON_MAX} characters."
            raise Refused(Reason.REASON_INVALID_REQUEST, message)
        return pb.BanResponse(account=await self._set_ban(request.player_id, reason))

    async def unban(self, request: pb.UnbanRequest, caller: rpc.Caller) -> pb.UnbanResponse:
        return pb.UnbanResponse(account=await self._set_ban(request.player_id, None))

    async def erase_player(
        self, request: pb.ErasePlayerRequest, caller: rpc.Caller
    ) -> pb.ErasePlayerResponse:
        async with self._authenticator.account_transaction() as tx:
            await accounts.get(tx, request.player_id)
            await accounts.end_sessions(tx, request.player_id)
            await tx.execute("DELETE FROM shares WHERE player_id = $1", request.player_id)
            row = await accounts.revise(
                tx,
                request.player_id,
                nickname="",
                nickname_folded="",
                login_name=None,
                login_folded=None,
                password_hash=None,
                known_addresses="",
                studio_id=None,
                game_center_id=None,
                erased=1,
            )
        return pb.ErasePlayerResponse(account=accounts.account_of(row))

    async def list_actions(
        self, request: pb.ListActionsRequest, caller: rpc.Caller
    ) -> pb.ListActionsResponse:
        size = page_size(request.page_size)
        (before,) = page_key(request.page_token, int) or (2**63 - 1,)
        actions = await self._operator_log.newest(size + 1, before)
        token = page_token(actions[size - 1].number) if len(actions) > size else ""
        return pb.ListActionsResponse(actions=actions[:size], next_page_token=token)

    async def _set_ban(self, player_id: str, reason: str | None) -> Account:
        async with self._authenticator.account_transaction() as tx:
            await accounts.get(tx, player_id)
            return accounts.account_of(await accounts.revise(tx, player_id, ban_reason=reason))
