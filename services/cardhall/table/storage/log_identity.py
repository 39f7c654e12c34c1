"""The log's id. A restore gives the log a new one, and marks the tables that have players."""

from cardhall.runtime.db.database import Reader, Transaction


async def log_id_of(reader: Reader) -> str:
    return str(await reader.fetch_value("SELECT id FROM log_identity") or "")


async def begin_log(tx: Transaction, log_id: str) -> None:
    """Names a new log, or a restored one, whose tables pay everybody out when next loaded.

    Those players left long ago. Live hands are voided first, since their seeds may have been
    revealed since the backup was taken. The schema must be the newest.
    """
    await tx.execute("DELETE FROM log_identity")
    await tx.execute("INSERT INTO log_identity VALUES ($1)", log_id)
    await tx.execute("UPDATE hands SET must_void = 1 WHERE ended_ms = 0")
    await tx.execute("UPDATE tables SET restored_sequence = sequence WHERE seated > 0")
