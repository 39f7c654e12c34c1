"""`cardhall audit replay`: shows one hand, move by move."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from cardhall.api.table.v1.events_pb2 import HandOpened
from cardhall.api.table.v1.history_pb2 import HandRecord, ListHandsRequest, Viewpoint
from cardhall.audit.data_source import DataSource
from cardhall.audit.formats.hand_json import HandFile, opening_of
from cardhall.audit.formats.plain_json import iso_time
from cardhall.audit.hands.keys import pinned_keys
from cardhall.audit.hands.narration import Narrator
from cardhall.audit.hands.replay import Replayer
from cardhall.audit.player_names import caseless, told_apart, unaccented
from cardhall.characters import printable
from cardhall.cli.audit.filters import typed
from cardhall.cli.audit.verify import UNPINNED, KeyOption, is_hand_id
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import EXIT_CHECK_FAILED, CommandError, console, print_json
from cardhall.cli.common.source import SourceOptions, plain_errors
from cardhall.refusals import quoted


class NarratedStep(NamedTuple):
    """One step of a replay, in words."""

    step: int
    sequence: int
    time_ms: int
    by_table: bool
    lines: list[str]
    #: The table after the step.
    picture: list[str]


def replay(
    where: SourceOptions,
    hand: Annotated[
        str, typer.Argument(metavar="[FILE | HAND_ID]", help="The newest hand if left out.")
    ] = "",
    seat: Annotated[
        str, typer.Option(help="As this seat saw it: a number from 0, a nickname or a player's id.")
    ] = "",
    spectator: Annotated[bool, typer.Option("--spectator", help="As a spectator saw it.")] = False,
    step: Annotated[
        int | None, typer.Option(min=1, help="Stop at this step, and show the table.")
    ] = None,
    pictures: Annotated[
        bool, typer.Option("--pictures", help="Show the table after every step.")
    ] = False,
    key: KeyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a hand move by move, with all cards open unless a viewpoint is given."""
    failure, key_from_file = "", False
    if seat and spectator:
        raise CommandError("give --seat or --spectator, but not both")
    with plain_errors():
        if not hand or is_hand_id(hand) or (where.given and not Path(hand).exists()):
            record, names = where.read(lambda source: _fetch(source, typed(hand)))
        else:
            file = HandFile.read(Path(hand))
            record, names, failure = file.hand, {}, str(file.first_edit() or "")
            key_from_file = not key
        opened = opening_of(record.records[0] if record.records else b"")
        number = _seat_of(opened, names, seat.strip()) if seat else None
        viewpoint = Viewpoint(seat=number, all_open=not seat and not spectator)
        replayer = Replayer(record, viewpoint, pinned_keys(key) if key else None)
        narrated = _narrate(replayer, Narrator(told_apart(names)))
    failure = replayer.verification.failure or failure
    if step and step > len(narrated) and not failure:
        raise CommandError(f"from this viewpoint the hand has {len(narrated)} steps, not {step}")
    if as_json:
        steps = [each._asdict() for each in narrated[:step]]
        verified = not failure and not key_from_file
        result = {"verified": verified, "failure": failure, "keys_pinned": bool(key)}
        print_json({"hand_id": record.hand_id, "steps": steps, **result})
    else:
        view_name = "a spectator's view" if spectator else f"seat {number}'s view"
        _print(
            opened, "all cards open" if viewpoint.all_open else view_name, narrated[:step], pictures
        )
        passed = "Consistent but NOT verified." if key_from_file else "Verified."
        verdict = f"FAILED {failure}" if failure else passed if key else f"{passed} {UNPINNED}"
        console().print(f"\n{verdict}", style="red" if failure else "green")
    if failure:
        raise typer.Exit(EXIT_CHECK_FAILED)


async def _fetch(source: DataSource, hand_id: str) -> tuple[HandRecord, dict[str, str]]:
    if not hand_id:
        newest = (await source.history.list_hands(ListHandsRequest(page_size=1))).hands
        if not newest:
            raise CommandError("there is no finished hand to replay")
        hand_id = newest[0].id
    hand = await source.hand(hand_id)
    opened = opening_of(hand.records[0] if hand.records else b"")
    return hand, await source.nicknames(s.player.id for s in [*opened.seats, *opened.waiting])


def _seat_of(opened: HandOpened, names: Mapping[str, str], asked: str) -> int:
    players = [seating.player.id for seating in opened.seats]
    if asked in map(str, range(len(players))):
        return int(asked)
    for fold in (caseless, unaccented):
        fitting = [
            seat
            for seat, player_id in enumerate(players)
            if fold(asked) in (player_id, fold(names.get(player_id, player_id)))
        ]
        if fitting:
            break
    if len(fitting) != 1:
        names = told_apart(names)
        seats = ", ".join(f"{at} is {names.get(each, each)}" for at, each in enumerate(players))
        raise CommandError(printable(f"{quoted(asked)} names no single seat of this hand: {seats}"))
    return fitting[0]


def _narrate(replayer: Replayer, narrator: Narrator) -> list[NarratedStep]:
    narrated: list[NarratedStep] = []
    for step in replayer.steps():
        if lines := narrator.lines(step):
            record, picture = step.record, narrator.picture(step, replayer.viewer)
            by_table = record.act.HasField("time_out")
            narrated.append(
                NarratedStep(
                    len(narrated) + 1, record.sequence, record.time_ms, by_table, lines, picture
                )
            )
    return narrated


def _print(
    opened: HandOpened, viewpoint: str, narrated: list[NarratedStep], pictures: bool
) -> None:
    if not narrated:
        return
    out, began_ms = console(), narrated[0].time_ms
    title = f"Hand {opened.hand_id} of {opened.table.game} at table {opened.table.id}"
    out.print(printable(f"{title}, {iso_time(began_ms)}, {viewpoint}") + "\n", style="bold")
    for each in narrated:
        lead = f"{each.step:>4} {(each.time_ms - began_ms) / 1000:>7.1f}s  "
        mark = ["[time ran out: the table moves]"] if each.by_table else []
        for line in mark + each.lines:
            out.print(lead + line, style="yellow" if each.by_table else None)
            lead = " " * len(lead)
        if pictures or each is narrated[-1]:
            out.print("\n".join(["", *(lead + line for line in each.picture)]), style="cyan")
