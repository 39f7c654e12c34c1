"""`cardhall audit ledger`: reconciles the ledger with the tables' logs."""

import typer
from rich.table import Table

from cardhall.audit.ledger.reconciliation import Reconciliation, reconcile
from cardhall.characters import printable
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import EXIT_CHECK_FAILED, console, counted, print_json, progress
from cardhall.cli.common.source import SourceOptions

_IN_FLIGHT_SHOWN = 20


def ledger(
    where: SourceOptions,
    as_json: JsonOption = False,
) -> None:
    """Match every settlement with one transfer and every stake with a seat, both ways."""

    def show_progress(so_far: Reconciliation) -> None:
        show(
            f"{counted(so_far.records, 'record')} and {counted(so_far.transfers, 'transfer')} read"
        )

    with progress() as show:
        found = where.read(lambda source: reconcile(source, progress=show_progress), ledger=True)
    if as_json:
        print_json(found.to_json())
    else:
        _print(found)
    if not found.balanced:
        raise typer.Exit(EXIT_CHECK_FAILED)


def _print(found: Reconciliation) -> None:
    out, totals = console(), Table("Asset", box=None, pad_edge=False)
    accounts = ("players", "escrows", "stakes", "house", "issuer")
    for name in accounts:
        totals.add_column(name.title(), justify="right", overflow="fold")
    for each in found.totals:
        totals.add_row(printable(each.asset), *(f"{getattr(each, name):,}" for name in accounts))
    out.print(totals)
    issued = Table("Kind", "Asset", box=None, pad_edge=False)
    for name in ("Transfers", "Issued", "Withdrawn"):
        issued.add_column(name, justify="right", overflow="fold")
    for row in found.issued:
        figures = (f"{figure:,}" for figure in (row.transfers, row.issued, row.withdrawn))
        issued.add_row(row.kind, printable(row.asset), *figures)
    out.print(issued)
    for what in found.in_flight[:_IN_FLIGHT_SHOWN]:
        out.print(f"In flight: {what}", style="yellow")
    for problem in found.discrepancies:
        out.print(f"DISCREPANCY {problem}", style="red")
    verdict = "Balanced" if found.balanced else "NOT balanced"
    out.print(
        f"{verdict}: {counted(found.transfers, 'transfer')}, "
        f"{counted(found.settlements, 'settlement')} and {counted(found.stakes, 'stake')} matched, "
        f"{found.in_flight_count:,} in flight, {counted(found.discrepancy_count, 'discrepancy')}.",
        style="bold green" if found.balanced else "bold red",
    )
