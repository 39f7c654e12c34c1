"""`cardhall rummy`: solves hands, and sets bots against each other."""

import sys
from io import BufferedReader
from pathlib import Path
from typing import Annotated, cast

import typer
from rich.progress import track

from cardhall.api.rummy.v1.rummy_pb2 import Label
from cardhall.bots.rummy import STRATEGIES, STRATEGIES_WITH_DROPS
from cardhall.bots.rummy_arena import duel, summarise
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import CommandError, console, new_app, print_json
from cardhall.cli.rummy.solving import GROUP_SEPARATOR, Answer, answer, answer_lines
from cardhall.games.rummy.narration import CAPTIONS
from cardhall.games.rummy.notation import NotationError
from cardhall.refusals import quoted

_HANDS_MAX = 1_000_000
_BOTS = ", ".join(STRATEGIES)

app = new_app("Solve hands of Rummy, and set bots against each other.")


@app.command()
def solve(
    cards: Annotated[
        list[str] | None,
        typer.Argument(help="13 cards to arrange, or groups to score with / between them."),
    ] = None,
    wild: Annotated[
        str | None, typer.Option(metavar="RANK", help="The wild rank, for cards as arguments.")
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="Read JSON lines from this file, not standard input.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON even to a terminal.")] = False,
) -> None:
    """Find the arrangement with the fewest points, or score a given one.

    Without cards, it answers each JSON line that has "wild" and either "hand" or "groups".
    """
    if cards and file:
        raise CommandError("give cards or --file, not both.")
    if cards:
        _solve_arguments(" ".join(cards), wild, as_json or not sys.stdout.isatty())
    elif wild is not None:
        raise CommandError('--wild goes with cards as arguments. JSON lines have their own "wild".')
    elif file:
        with file.open("rb") as source:
            _solve_lines(source)
    elif sys.stdin is None or sys.stdin.isatty():
        raise CommandError("give --wild and 13 cards, or JSON lines on standard input.")
    else:
        _solve_lines(cast(BufferedReader, sys.stdin.buffer))


@app.command()
def arena(
    first: Annotated[str, typer.Argument(metavar="A", help=f"The bot to rate: {_BOTS}.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Its opponent.")],
    hands: Annotated[int, typer.Option(min=1, max=_HANDS_MAX, help="Hands to play.")] = 1_000,
    seed: Annotated[int, typer.Option(help="The same seed gives the same deals.")] = 0,
    drops: Annotated[bool, typer.Option("--drops", help="Let `strong` drop poor deals.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Play two bots head to head. Each deal is played twice, with the seats swapped."""
    first, second = first.lower(), second.lower()
    bots = STRATEGIES_WITH_DROPS if drops else STRATEGIES
    for name in (first, second):
        if name not in bots:
            raise CommandError(f"there is no bot {quoted(name)}. Choose from {_BOTS}.")
    progress = console(stderr=True)
    outcomes = track(
        duel(bots[first], bots[second], hands, seed),
        "Playing",
        total=hands,
        console=progress,
        transient=True,
        disable=not progress.is_terminal,
    )
    result = summarise(list(outcomes))
    if as_json:
        print_json({"a": first, "b": second, **result._asdict()})
        return
    low, high = result.ci95
    print(f"{first} won {result.wins:,} of {hands:,} hands against {second}")
    print(f"Win rate        {result.win_rate:.1%} (95% interval {low:.1%} to {high:.1%})")
    print(f"Chips per hand  {result.chips_per_hand:+,.0f} after the rake")
    if drops:
        print(f"Drops           {result.drops:,}")


def _solve_arguments(cards: str, wild: str | None, as_json: bool) -> None:
    if wild is None:
        raise CommandError("name the wild rank, as in --wild 7. To read a file, use --file.")
    try:
        found = answer({"wild": wild, "groups" if GROUP_SEPARATOR.search(cards) else "hand": cards})
    except NotationError as error:
        raise CommandError(f"{error}.") from None
    if as_json:
        print_json(found)
    else:
        print(_in_words(found))


def _solve_lines(source: BufferedReader) -> None:
    first_error, errors, found = "", 0, None
    for found in answer_lines(source):
        print_json(found)
        if "error" in found:
            first_error, errors = first_error or found["error"], errors + 1
    if found is None:
        print("cardhall: the input is empty, so there is nothing to solve.", file=sys.stderr)
    if errors:
        others = f" Unreadable lines in all: {errors:,}." if errors > 1 else ""
        raise CommandError(f"{first_error}.{others}")


def _in_words(found: Answer) -> str:
    lines = []
    for group in found["groups"]:
        caption = CAPTIONS[Label.Value(f"LABEL_{group['label'].upper()}")]
        lines.append(f"{caption:<17}{group['points']:>4}  {' '.join(group['cards'])}")
    verdict = f"{found['points']} points"
    if found["uncapped_points"] > found["points"]:
        verdict += f" ({found['uncapped_points']} before the cap)"
    if found["wins"]:
        verdict += ": the hand wins"
    elif distance := found.get("distance"):
        verdict += f", {distance} {'card' if distance == 1 else 'cards'} from a win"
    return "\n".join([*lines, verdict])
