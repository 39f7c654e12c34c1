"""How a service takes part in a player's data download and erasure.

A service lists its `Section`s, and may give a function that erases. A test fails for any SQL table
with a `player_id` that no section accounts for.
"""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message

from cardhall.api.common.v1 import player_data_pb2 as pb
from cardhall.api.common.v1.player_data_rpc import PlayerDataHandlers
from cardhall.runtime.db.database import Database, Reader, Row
from cardhall.runtime.rpc import Caller
from cardhall.runtime.rpc.paging import PAGE_SIZE_MAX, page_key, page_token

#: One JSON object of the download.
ExportedRecord = Mapping[str, Any]
#: Takes a player's id and a page token. Returns a page of records and the next token, if any.
ReadPage = Callable[[Reader, str, str], Awaitable[tuple[Sequence[ExportedRecord], str]]]
#: Takes a player's id. It must be safe to repeat, and returns False to be called again later.
Erase = Callable[[str], Awaitable[bool]]


class Section(NamedTuple):
    """One kind of a player's records. They must tell the player nothing new about another."""

    #: Unique among all services.
    name: str
    #: The SQL tables that it accounts for.
    tables: Sequence[str]
    read: ReadPage


def record_of(message: Message) -> ExportedRecord:
    """With the fields' own names, and numbers as numbers, like the rows beside it."""
    return MessageToDict(message, preserving_proto_field_name=True, unquote_int64_if_possible=True)


def paged_rows(
    select: str,
    key: Mapping[str, type[int] | type[str]],
    as_record: Callable[[Row], ExportedRecord] = dict,
) -> ReadPage:
    """Pages a query that ends in a WHERE clause on the player, `$1`, by its unique `key` columns.

    The key's text columns must be the server's own ids, since a page token holds printable text.
    """
    columns = ", ".join(key)
    places = ", ".join(f"${place}" for place, _ in enumerate(key, 2))

    async def read(reader: Reader, player_id: str, token: str) -> tuple[list[ExportedRecord], str]:
        after = page_key(token, *key.values()) or ()
        beyond = f"AND ({columns}) > ({places})" if after else ""
        sql = f"{select} {beyond} ORDER BY {columns} LIMIT {PAGE_SIZE_MAX}"
        rows = await reader.fetch(sql, player_id, *after)
        more = len(rows) == PAGE_SIZE_MAX
        next_token = page_token(*(rows[-1][column] for column in key)) if more else ""
        return [as_record(row) for row in rows], next_token

    return read


class PlayerDataService(PlayerDataHandlers):
    """Serves one service's sections and its erasure to the gateway."""

    def __init__(
        self, db: Database, sections: Sequence[Section], erase: Erase | None = None
    ) -> None:
        self._db = db
        self._sections = sections
        self._erase = erase

    async def export_records(
        self, request: pb.ExportRecordsRequest, caller: Caller
    ) -> pb.ExportRecordsResponse:
        """A page ends with the first section that has more."""
        first, token = page_key(request.page_token, int, str) or (0, "")
        response = pb.ExportRecordsResponse()
        for number, section in enumerate(self._sections):
            if number >= first:
                records, token = await section.read(self._db, request.player_id, token)
                text = json.dumps(records, ensure_ascii=False, separators=(",", ":"))
                response.sections.add(name=section.name, records_json=text)
                if token:
                    response.next_page_token = page_token(number, token)
                    break
        return response

    async def erase_records(
        self, request: pb.EraseRecordsRequest, caller: Caller
    ) -> pb.EraseRecordsResponse:
        return pb.EraseRecordsResponse(done=not self._erase or await self._erase(request.player_id))
