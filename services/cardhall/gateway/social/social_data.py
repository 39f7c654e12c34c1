"""What the download shows of a player's friends, blocks and reports, and how they are erased.

The download names other players only by id, and only where the player has seen them. It never
shows who has muted, blocked or reported the player.
"""

from cardhall.api.gateway.v1.inbox_pb2 import Invitation, SaidPhrase
from cardhall.api.gateway.v1.reports_pb2 import REPORT_STATE_OPEN, Report, ReportReason, ReportState
from cardhall.gateway.social.schema import TABLES_OF_ONE, TABLES_OF_TWO
from cardhall.runtime.db.database import Row, Transaction
from cardhall.runtime.player_data import ExportedRecord, Section, paged_rows, record_of


def _notice(row: Row) -> ExportedRecord:
    kind = SaidPhrase if row["kind"] == "phrase" else Invitation
    details = record_of(kind.FromString(row["body"]))
    return {**{name: row[name] for name in ("kind", "other_id", "sent_ms")}, "details": details}


def _report_about(row: Row) -> ExportedRecord:
    """Its time, hand and comment would give the reporter away."""
    return {
        "reason": ReportReason.Name(Report.FromString(row["body"]).reason),
        "state": ReportState.Name(row["state"]),
        "resolved_ms": row["resolved_ms"],
    }


def _report_by(row: Row) -> ExportedRecord:
    shown = {name: row[name] for name in ("id", "created_ms", "other_id", "hand_id")}
    return {**shown, **_report_about(row), "comment": Report.FromString(row["body"]).comment}


def _own_rows(name: str, table: str, columns: str, *key: str) -> Section:
    select = f"SELECT {columns} FROM {table} WHERE player_id = $1"
    return Section(name, [table], paged_rows(select, dict.fromkeys(key, str)))


SOCIAL_SECTIONS = [
    _own_rows("profile", "profiles", "player_id, avatar, friend_code", "player_id"),
    _own_rows("last_seen", "last_seen", "player_id, seen_ms", "player_id"),
    _own_rows("friends", "friends", "other_id, since_ms", "other_id"),
    _own_rows("friend_requests_sent", "friend_requests", "other_id, sent_ms", "other_id"),
    Section(
        "friend_requests_received",
        [],
        paged_rows(
            "SELECT player_id, sent_ms FROM friend_requests WHERE other_id = $1",
            {"player_id": str},
            lambda row: {"other_id": row["player_id"], "sent_ms": row["sent_ms"]},
        ),
    ),
    _own_rows("mutes_and_blocks", "blocks", "other_id, kind, since_ms", "other_id", "kind"),
    Section(
        "inbox",
        ["notices"],
        paged_rows("SELECT * FROM notices WHERE player_id = $1", {"number": int}, _notice),
    ),
    Section(
        "reports_made",
        ["reports"],
        paged_rows("SELECT * FROM reports WHERE player_id = $1", {"id": str}, _report_by),
    ),
    Section(
        "resolved_reports_about",
        [],
        paged_rows(
            f"SELECT * FROM reports WHERE other_id = $1 AND state <> {REPORT_STATE_OPEN}",
            {"id": str},
            _report_about,
        ),
    ),
]


async def erase_social_data(tx: Transaction, player_id: str) -> None:
    """Also takes the player out of everybody else's lists, inboxes and reports."""
    for table in (*TABLES_OF_ONE, *TABLES_OF_TWO):
        await tx.execute(f"DELETE FROM {table} WHERE player_id = $1", player_id)
    for table in TABLES_OF_TWO:
        await tx.execute(f"DELETE FROM {table} WHERE other_id = $1", player_id)
