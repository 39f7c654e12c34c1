"""AccountService: signing in and out, and changes to one's own account."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cardhall.api.common.v1.common_pb2 import Player, Role
from cardhall.api.gateway.v1 import account_pb2 as pb
from cardhall.api.gateway.v1.account_rpc import AccountHandlers
from cardhall.gateway.auth import accounts, game_center
from cardhall.gateway.auth.authentication import Authenticator
from cardhall.gateway.auth.names import checked_login, checked_nickname, folded
from cardhall.gateway.auth.password_tries import PasswordTries
from cardhall.gateway.auth.passwords import Passwords, check_length
from cardhall.gateway.auth.sessions import Sessions
from cardhall.gateway.auth.studio import Studio
from cardhall.gateway.client_address import client_address
from cardhall.gateway.rate_limits import HOUR_S, RateLimiters
from cardhall.gateway.settings import Settings
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.db.database import Database, Row, Transaction
from cardhall.runtime.world import World

#: Each is a commit, and makes every gateway drop what it has cached of the account.
_CHANGES_PER_HOUR = 100


class AccountService(AccountHandlers):
    """Signs players in as guests, by password, by studio token or by Game Center."""

    def __init__(
        self,
        db: Database,
        world: World,
        settings: Settings,
        authenticator: Authenticator,
        sessions: Sessions,
        limiters: RateLimiters,
        password_tries: PasswordTries,
    ) -> None:
        self._db = db
        self._now_ms = world.now_ms
        self._authenticator = authenticator
        self._sessions = sessions
        self._proxies = settings.trusted_proxies
        self._passwords = Passwords(world)
        self._studio = Studio(settings)
        self._game_center = game_center.GameCenter(settings, game_center.download)
        self._tries = password_tries
        self._changes = limiters.add(_CHANGES_PER_HOUR, HOUR_S, "changes to this account")

    async def sign_in(self, request: pb.SignInRequest, caller: rpc.Caller) -> pb.SignInResponse:
        session = await self._sessions.open_guest(
            request.retry_key,
            request.nickname,
            request.bot,
            self._address_of(caller),
            request.bot_key,
        )
        return pb.SignInResponse(session=session)

    async def refresh(self, request: pb.RefreshRequest, caller: rpc.Caller) -> pb.RefreshResponse:
        return pb.RefreshResponse(session=await self._sessions.refresh(request.refresh_token))

    async def sign_out(self, request: pb.SignOutRequest, caller: rpc.Caller) -> pb.SignOutResponse:
        async with self._authenticator.account_transaction() as tx:
            if request.everywhere:
                await accounts.end_sessions(tx, caller.id)
            else:
                await accounts.end_session(
                    tx, caller.id, self._authenticator.identity_of(caller).session_id
                )
        return pb.SignOutResponse()

    async def get_account(
        self, request: pb.GetAccountRequest, caller: rpc.Caller
    ) -> pb.GetAccountResponse:
        if caller.role == Role.ROLE_PLAYER:
            account = accounts.account_of(await accounts.get(self._db, caller.id))
        else:
            account = pb.Account(player=Player(id=caller.id, nickname=caller.id), role=caller.role)
        return pb.GetAccountResponse(account=account)

    async def rename(self, request: pb.RenameRequest, caller: rpc.Caller) -> pb.RenameResponse:
        name = checked_nickname(request.nickname)
        async with self._own_account(caller) as (tx, _):
            row = await accounts.revise(tx, caller.id, nickname=name, nickname_folded=folded(name))
        return pb.RenameResponse(account=accounts.account_of(row))

    async def add_password(
        self, request: pb.AddPasswordRequest, caller: rpc.Caller
    ) -> pb.AddPasswordResponse:
        login = checked_login(request.login_name)
        check_length(request.password)
        self._tries.spend_change(caller.id, address := self._address_of(caller))
        old_hash = (await accounts.get(self._db, caller.id))["password_hash"]
        # A retry finds the new password already in place.
        same = bool(old_hash) and await self._passwords.matches(old_hash, request.password)
        changed = bool(old_hash) and not same
        if changed and not await self._passwords.matches(old_hash, request.current_password):
            raise _wrong_password("The current password is wrong.")
        new_hash = old_hash if same else await self._passwords.hash(request.password)
        async with self._own_account(caller) as (tx, account):
            if account["password_hash"] != old_hash:
                raise Refused(Reason.REASON_UNAVAILABLE, "The password just changed. Try again.")
            await _refuse_if_taken(tx, "login_folded", folded(login), caller.id, "login name")
            if changed:
                await accounts.end_sessions(
                    tx, caller.id, but=self._authenticator.identity_of(caller).session_id
                )
            row = await accounts.revise(
                tx,
                caller.id,
                login_name=login,
                login_folded=folded(login),
                password_hash=new_hash,
                known_addresses=self._tries.known_addresses_with(account, address),
            )
        return pb.AddPasswordResponse(account=accounts.account_of(row))

    async def sign_in_with_password(
        self, request: pb.SignInWithPasswordRequest, caller: rpc.Caller
    ) -> pb.SignInWithPasswordResponse:
        login, address = folded(checked_login(request.login_name)), self._address_of(caller)
        account = await accounts.find(self._db, "login_folded", login)
        with self._tries.attempt(login, address, account):
            stored_hash = account["password_hash"] if account else None
            session = None
            if await self._passwords.matches(stored_hash, request.password):
                known = self._tries.known_addresses_with(account, address)
                session = await self._sessions.open_by_password(account, known)
            if not session:
                raise _wrong_password("The login name or the password is wrong.")
        return pb.SignInWithPasswordResponse(session=session)

    async def sign_in_with_studio_token(
        self, request: pb.SignInWithStudioTokenRequest, caller: rpc.Caller
    ) -> pb.SignInWithStudioTokenResponse:
        player = self._studio.player_in(request.studio_token, self._now_ms())
        session = await self._sessions.open_linked(
            "studio_id", player.id, request.nickname or player.nickname, self._address_of(caller)
        )
        return pb.SignInWithStudioTokenResponse(session=session)

    async def sign_in_with_game_center(
        self, request: pb.SignInWithGameCenterRequest, caller: rpc.Caller
    ) -> pb.SignInWithGameCenterResponse:
        apple_id = await self._game_center.player_in(request.identity, self._now_ms())
        session = await self._sessions.open_linked(
            "game_center_id", apple_id, request.nickname, self._address_of(caller)
        )
        return pb.SignInWithGameCenterResponse(session=session)

    async def link_game_center(
        self, request: pb.LinkGameCenterRequest, caller: rpc.Caller
    ) -> pb.LinkGameCenterResponse:
        apple_id = await self._game_center.player_in(request.identity, self._now_ms())
        async with self._own_account(caller) as (tx, account):
            await _refuse_if_taken(tx, "game_center_id", apple_id, caller.id, "Game Center player")
            if account["game_center_id"] not in (None, apple_id):
                message = "This account is linked to another Game Center player already."
                raise Refused(Reason.REASON_LIMIT_REACHED, message)
            row = await accounts.revise(tx, caller.id, game_center_id=apple_id)
        return pb.LinkGameCenterResponse(account=accounts.account_of(row))

    @asynccontextmanager
    async def _own_account(self, caller: rpc.Caller) -> AsyncIterator[tuple[Transaction, Row]]:
        """A transaction that checks the session again, so a late call cannot undo an erasure."""
        self._changes.spend(caller.id)
        session_id = self._authenticator.identity_of(caller).session_id
        async with self._authenticator.account_transaction() as tx:
            yield tx, await accounts.get_signed_in(tx, caller.id, session_id)

    def _address_of(self, caller: rpc.Caller) -> str:
        return client_address(caller.metadata, self._proxies)


async def _refuse_if_taken(
    tx: Transaction, key: accounts.UniqueColumn, value: str, player_id: str, what: str
) -> None:
    if (holder := await accounts.find(tx, key, value)) and holder["id"] != player_id:
        message = f"That {what} belongs to another account. Use another, or sign in to that one."
        raise Refused(Reason.REASON_LOGIN_TAKEN, message)


def _wrong_password(message: str) -> Refused:
    return Refused(Reason.REASON_WRONG_CREDENTIALS, f"{message} Check it and try again.")
