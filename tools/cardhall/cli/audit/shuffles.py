"""`cardhall audit shuffles`: statistical tests of the deals."""

from random import Random, SystemRandom
from typing import Annotated

import typer
from rich.table import Table

from cardhall.audit.data_source import DataSource
from cardhall.audit.hands.shuffles import (
    EXPECTED_COUNT_MIN,
    FALSE_ALARM_RATE,
    Deal,
    Finding,
    ShuffleCounts,
    generated_deals,
    recorded_deals,
)
from cardhall.cli.audit.filters import Filters, game_named
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import (
    EXIT_CHECK_FAILED,
    CommandError,
    console,
    counted,
    print_json,
    progress,
)
from cardhall.cli.common.source import SourceOptions

_SHOWN = 8


def shuffles(
    where: SourceOptions,
    filters: Filters,
    generate: Annotated[
        int | None,
        typer.Option(min=1, max=10**8, metavar="N", help="Test N fresh deals of --game, or Rummy."),
    ] = None,
    seed: Annotated[int | None, typer.Option(help="Makes generated deals repeatable.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Test recorded or generated deals for bias: every card's position, wild rank and dealer."""
    counts = ShuffleCounts()
    if generate and (where.given or filters.given_besides("game")):
        raise CommandError("--generate reads nothing, so it takes only --game and --seed")
    if seed is not None and not generate:
        raise CommandError("--seed goes with --generate")

    def count(deal: Deal) -> None:
        counts.add(*deal)
        show(f"{counted(counts.deals, 'deal')} counted")

    async def count_recorded(source: DataSource) -> None:
        wanted = await filters.selection(source)
        async for deal in recorded_deals(source, wanted):
            count(deal)

    with progress() as show:
        if generate:
            random = SystemRandom() if seed is None else Random(seed)
            for deal in generated_deals(game_named(filters.game_name or "rummy"), generate, random):
                count(deal)
        else:
            where.read(count_recorded)
    findings, left_out = counts.findings()
    biased = [finding for finding in findings if finding.biased]
    if as_json:
        print_json(
            {
                "deals": counts.deals,
                "fair": not biased if findings else None,
                "false_alarm_rate": FALSE_ALARM_RATE,
                "tests": [each._asdict() | {"biased": each.biased} for each in findings],
                "tests_left_out": left_out,
                "window": filters.window.to_json(),
            }
        )
    else:
        _print(counts.deals, findings, len(biased), left_out)
    if biased:
        raise typer.Exit(EXIT_CHECK_FAILED)


def _print(deals: int, findings: list[Finding], biased: int, left_out: int) -> None:
    out, table = console(), Table("Least likely results", box=None, pad_edge=False)
    for heading in ("Samples", "Chi-square", "Degrees", "p", "Corrected"):
        table.add_column(heading, justify="right")
    for each in findings[:_SHOWN]:
        figures = f"{each.samples:,} {each.chi_square:.1f} {each.degrees_of_freedom} {each.p:.2g}"
        row = (f"{each.game}: {each.name}", *figures.split(), f"{each.p_corrected:.2g}")
        table.add_row(*row, style="red" if each.biased else None)
    tests = f"{counted(len(findings), 'test')} of {counted(deals, 'deal')}"
    if not findings:
        out.print(f"No test was made: there are too few deals ({deals:,}).", style="bold yellow")
    else:
        out.print(table)
        verdict = f"BIASED in {biased:,} of {tests}" if biased else f"No bias found in {tests}"
        rate = f"A fair shuffle is flagged once in {1 / FALSE_ALARM_RATE:,.0f} runs."
        out.print(f"{verdict}. {rate}", style="bold red" if biased else "bold green")
    if left_out:
        out.print(
            f"Left out: {counted(left_out, 'test')}, in which some outcome is expected fewer than "
            f"{EXPECTED_COUNT_MIN} times."
        )
