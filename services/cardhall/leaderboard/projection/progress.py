"""How many hands the projector has counted, and how many are waiting."""

from cardhall.runtime.db.database import Reader


async def hands_waiting(reader: Reader) -> int:
    sql = (
        "SELECT (SELECT count(*) FROM inbox) + (SELECT count(*) FROM hands_to_rate)"
        " + (SELECT coalesce(sum(hands + matches), 0) FROM period_queue)"
    )
    return int(await reader.fetch_value(sql))


async def hands_counted(reader: Reader) -> int:
    return int(await reader.fetch_value("SELECT hands FROM hands_counted"))


async def lacks_results(reader: Reader) -> bool:
    """Whether the boards hold hands that an earlier release counted without keeping results."""
    return bool(await reader.fetch_value("SELECT without_results FROM hands_counted"))
