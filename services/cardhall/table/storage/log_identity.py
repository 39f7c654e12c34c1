"""The log's id. A restore gives the log a new one, and marks its live hands to be voided."""

from cardhall.runtime.db.database import Reader, Transaction


async def log_id_of(reader: Reader) -> str:
    return str(await reader.fetch_value("SELECT id FROM log_identity") or "")


async def begin_log(tx: Transaction, log_id: str) -> None:
    """Names a new log, or a restored one, whose live hands are voided when they are next loaded.

    Their seeds may have been revealed since the backup was taken.
    """
    await tx.execute("DELETE FROM log_identity")
    await tx.execute("INSERT INTO log_identity VALUES ($1)", log_id)
    await tx.execute("UPDATE hands SET must_void = 1 WHERE ended_ms = 0")
