"""Reports where the indexes, from which lists and exports are made, differ from the log."""

from collections.abc import AsyncIterator

from cardhall.api.table.v1.history_pb2 import LogPart
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.audit.data_source import DataSource
from cardhall.audit.failures import Failure
from cardhall.audit.formats.hand_json import record_or_blank
from cardhall.audit.hands.report import VerificationReport

REBUILD = "Stop the table service, and run `cardhall reindex`"


async def logs_with_indexes_checked(
    source: DataSource, table_id: str, report: VerificationReport
) -> AsyncIterator[tuple[LogPart, list[Record]]]:
    """Yields the logs with their unchecked records, and adds each difference to the report."""
    indexed, logged = 0, 0
    async for page in source.pages_of_logs_and_index_faults(table_id):
        indexed += page.seats_indexed
        for part in page.parts:
            records = [record_or_blank(body) for body in part.records]
            logged += sum(len(each.events[0].hand_opened.seats) for each in records if each.events)
            for fault in part.index_faults:
                problem = f"an index differs from the log: {fault.problem}. {REBUILD}"
                report.fail(Failure(problem, fault.hand_id, part.table_id))
            yield part, records
    # The index was counted first, so on a live stack the log may be ahead.
    if indexed > logged and not report.failures:
        problem = f"hand_players lists seats that the log lacks. {REBUILD}"
        report.fail(Failure(problem, expected=f"{logged} seats", found=str(indexed)))
