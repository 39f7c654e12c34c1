"""PlayerService: the directory of players."""

from urllib.parse import quote, unquote

from cardhall.api.gateway.v1 import player_pb2 as pb
from cardhall.api.gateway.v1.player_rpc import PlayerHandlers
from cardhall.gateway.auth.accounts import account_of, read_players
from cardhall.gateway.auth.names import folded
from cardhall.refusals import Reason, Refused
from cardhall.runtime import rpc
from cardhall.runtime.db.database import Reader
from cardhall.runtime.rpc.paging import page_key, page_size, page_token

IDS_MAX = 200
_LAST_CHARACTER = "\U0010ffff"


class PlayerService(PlayerHandlers):
    """Looks players up by id or name. Its database may be read-only, as in an offline audit."""

    def __init__(self, db: Reader) -> None:
        self._db = db

    async def get_players(
        self, request: pb.GetPlayersRequest, caller: rpc.Caller
    ) -> pb.GetPlayersResponse:
        if len(request.ids) > IDS_MAX:
            raise Refused(Reason.REASON_LIMIT_REACHED, f"Ask for at most {IDS_MAX} ids at a time.")
        found = await read_players(self._db, request.ids)
        return pb.GetPlayersResponse(players=[found[each] for each in request.ids if each in found])

    async def find_players(
        self, request: pb.FindPlayersRequest, caller: rpc.Caller
    ) -> pb.FindPlayersResponse:
        size, prefix = page_size(request.page_size), folded(request.nickname)
        after = (prefix, "")
        if key := page_key(request.page_token, str, str):
            after = max(after, (unquote(key[0]).replace("\0", ""), key[1]))
        sql = "SELECT * FROM accounts WHERE (nickname_folded, id) > ($1, $2)"
        sql += " AND nickname_folded < $3"
        arguments = [*after, prefix + _LAST_CHARACTER]
        exact = {"id": request.player_id.strip(), "login_folded": folded(request.login_name)}
        for column, value in exact.items():
            if value:
                arguments.append(value)
                sql += f" AND {column} = ${len(arguments)}"
        sql += f" ORDER BY nickname_folded, id LIMIT {size + 1}"
        rows = await self._db.fetch(sql, *arguments)
        response = pb.FindPlayersResponse(accounts=map(account_of, rows[:size]))
        if len(rows) > size:
            last = rows[size - 1]
            # Quoted, since a token holds only printable text and a nickname may hold joiners.
            response.next_page_token = page_token(quote(last["nickname_folded"]), last["id"])
        return response
