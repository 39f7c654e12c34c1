"""The promise `fold`: clients saw only what a fold from the first record gives, with no snapshot.

The live tables got there through crashes, reloads and snapshots. So this also shows that nothing
seen was taken back, that nothing was seen before it was on disk, and that no update was skipped.
"""

from collections import defaultdict
from collections.abc import Sequence

from cardhall.api.table.v1.play_pb2 import Update
from cardhall.eventlog import updates
from cardhall.eventlog.chain import AppliedRecord, BrokenLog, fold, table_before
from cardhall.eventlog.state import Event, Table
from cardhall.sim.model.logs import TableLog
from cardhall.sim.model.observer import Sight, Witness
from cardhall.sim.trace import Story
from cardhall.table.viewers.viewer_updates import seen_by

#: A viewer, and the place in their updates that a cursor names.
_Place = tuple[str, str]


def check_sights(witness: Witness) -> None:
    by_table: defaultdict[str, list[Sight]] = defaultdict(list)
    for sight in witness.sights:
        by_table[sight.update.table_id].append(sight)
    for table_id in sorted(by_table.keys() | witness.logs.tables.keys()):
        log = witness.logs.tables.get(table_id, TableLog(table_id))
        try:
            _check_table(log, by_table[table_id], witness.story)
        except BrokenLog as broken:
            witness.story.broke("fold", f"the log of {table_id} cannot be folded: {broken}")


def _check_table(log: TableLog, sights: Sequence[Sight], story: Story) -> None:
    waiting: defaultdict[_Place, list[Sight]] = defaultdict(list)
    for sight in sights:
        waiting[sight.player_id, _position(sight.update.cursor)].append(sight)
    #: By viewer, the positions that they pass through since they were last told something.
    untold: dict[str, list[str]] = {sight.player_id: [] for sight in sights}
    table = None
    for stored in log.stored:
        table = table or table_before(stored.record)
        entry = fold(table, stored.body)
        for player_id, before in untold.items():
            position = "{}.{}".format(*updates.position_of(table, player_id))
            seen = seen_by(table, entry, player_id)
            unmatched = []
            for sight in waiting.pop((player_id, position), ()):
                if table.sequence > sight.committed or not _matches(sight, table, entry, seen):
                    unmatched.append(sight)
                elif sight.update.events and not {"", *before} & set(map(_position, sight.after)):
                    story.broke("moves", f"{_name(sight)} does not follow the one before it")
            if unmatched:
                waiting[player_id, position] = unmatched
            if seen:
                before.clear()
            before.append(position)
    for unmatched in waiting.values():
        story.broke("fold", f"{_name(unmatched[0])} is not what the log on disk folds to")
    story.work["updates"] += len(sights)


def _matches(sight: Sight, table: Table, entry: AppliedRecord, seen: list[Event]) -> bool:
    got, due = sight.update, Update()
    _forget_nicknames(got)
    if got.events:
        due = updates.update_of(table, entry.record, seen)
        if (got.time_ms, got.by_table, got.events) != (due.time_ms, due.by_table, due.events):
            return False
    if got.HasField("view"):
        viewer = updates.viewer_for(table, sight.player_id)
        updates.add_prompt(due, table, viewer)
        updates.add_view(due, table, viewer)
    return (got.prompt, got.view) == (due.prompt, due.view)


def _forget_nicknames(update: Update) -> None:
    """The gateway adds them."""
    hand = update.view.hand
    places = [*update.view.seatings, *hand.seats, *hand.settled.seats]
    for event in update.events:
        places += [*event.hand_opened.seats, *event.hand_opened.waiting, *event.settled.seats]
        places += [event.seated] if event.HasField("seated") else []
    for place in places:
        place.player.ClearField("nickname")  # type: ignore[attr-defined]


def _position(cursor: str) -> str:
    return cursor.partition(".")[2]


def _name(sight: Sight) -> str:
    update = sight.update
    return f"the update {update.cursor} of {update.table_id} for {sight.player_id or 'the bus'}"
