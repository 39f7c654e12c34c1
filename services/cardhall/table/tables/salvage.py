"""Pays out a table whose log cannot be read, from its stored facts, as the wallet has them."""

from cardhall.api.table.v1 import events_pb2 as pb
from cardhall.api.table.v1.log_pb2 import Fact
from cardhall.api.table.v1.table_pb2 import TableSummary
from cardhall.refusals import Reason, Refused
from cardhall.runtime.db.database import Reader
from cardhall.table.storage.group_commit import GroupCommit
from cardhall.table.tables.live_table import LiveTable


async def salvage(
    db: Reader, commits: GroupCommit, live: LiveTable, reason: str, now_ms: int
) -> None:
    await commits.flushed()
    rows = await db.fetch(
        "SELECT body FROM facts WHERE shard = $1 AND table_id = $2 ORDER BY number",
        live.shard,
        live.id,
    )
    hands = await db.fetch_one(
        "SELECT id, number FROM hands WHERE table_id = $1 ORDER BY number DESC LIMIT 1", live.id
    )
    live.require_current()
    if not rows:
        raise Refused(Reason.REASON_NOT_FOUND, "The table has no facts, so it holds no stakes.")
    facts = [Fact.FromString(body) for (body,) in rows]
    seated, held = stakes_after(facts)
    payout = Fact(shard=live.shard, table=facts[0].table, time_ms=now_ms)
    if held:
        voided = pb.Settled(hand_id=hands["id"] if hands else "", voided=True, void_reason=reason)
        for seating in held:
            voided.seats.add(seating_id=seating.id, player=seating.player, returned=seating.stack)
        payout.events.add(settled=voided)
    for seating in seated:
        left = pb.Left(
            seating_id=seating.id,
            player_id=seating.player.id,
            paid_out=seating.stack,
            reason=pb.LEAVE_REASON_TABLE_CLOSED,
        )
        payout.events.add(left=left)
    payout.events.add(closed=pb.Closed(reason=reason))
    summary = TableSummary(
        info=payout.table, shard=live.shard, hands=hands["number"] if hands else 0, closed=True
    )
    batch = commits.batch
    batch.add_fact(payout)
    batch.add_summary(summary, facts[-1].sequence)
    batch.set_damage(live.shard, live.id, live.damage)
    live.salvaged = True


def stakes_after(facts: list[Fact]) -> tuple[list[pb.Seating], list[pb.Seating]]:
    """Those who sit, and those who left chips behind in an unsettled hand."""
    seated: dict[str, pb.Seating] = {}
    held: list[pb.Seating] = []
    for event in (event for fact in facts for event in fact.events):
        match event.WhichOneof("kind"):
            case "seated":
                seated[event.seated.id] = event.seated
            case "topped_up":
                seated[event.topped_up.seating_id].stack += event.topped_up.chips
            case "left":
                seating = seated.pop(event.left.seating_id)
                seating.stack = event.left.held
                held += [seating] if seating.stack else []
            case "settled":
                held = []
                for result in event.settled.seats:
                    if result.seating_id in seated:
                        seated[result.seating_id].stack += result.chips
    return list(seated.values()), held
