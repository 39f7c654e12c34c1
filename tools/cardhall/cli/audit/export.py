"""`cardhall audit export`: hands as JSON files, or spreadsheets."""

from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Annotated

import typer

from cardhall.audit.checkpoints.hand_proofs import ProofWriter
from cardhall.audit.checkpoints.saved_files import SavedCheckpoint
from cardhall.audit.data_source import DataSource
from cardhall.audit.formats import spreadsheets
from cardhall.audit.formats.hand_json import export_json_lines, file_name
from cardhall.audit.selection import HandSelection
from cardhall.cli.audit.filters import Filters, each_once
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import CommandError, counted, print_json, progress
from cardhall.cli.common.source import SourceOptions
from cardhall.refusals import Reason, Refused

Show = Callable[[str], None]


def export(
    where: SourceOptions,
    filters: Filters,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
    hand_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[HAND_ID]...", help="Only these hands.")
    ] = None,
    csv: Annotated[
        bool, typer.Option("--csv", help="Write hands.csv and ledger.csv for spreadsheets instead.")
    ] = False,
    proofs: Annotated[
        bool, typer.Option("--proofs", help="Write each hand's inclusion proof beside its file.")
    ] = False,
    checkpoint: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write proofs for this checkpoint, not the newest."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write each finished hand as a JSON file that can be verified anywhere."""
    if hand_ids and (csv or filters.given):
        raise CommandError("hands that are named by id go without filters and without --csv")
    if csv and (proofs or checkpoint):
        raise CommandError("proofs go with hands' files, and not with --csv")
    if out.exists() and not out.is_dir():
        raise CommandError(f"{out} is a file. Give --out a folder.")

    async def write(source: DataSource) -> dict[str, int]:
        wanted = await filters.selection(source)
        out.mkdir(parents=True, exist_ok=True)
        if csv:
            return await _write_spreadsheets(source, wanted, out, show)
        chosen = each_once(hand_ids) if hand_ids else source.hand_ids(wanted)
        saved = SavedCheckpoint.read(checkpoint) if checkpoint else None
        prover = await ProofWriter.open(source, saved) if proofs or saved else None
        return await _write_hands(source, chosen, out, prover, show)

    with progress() as show:
        written = where.read(write, ledger=csv)
    if as_json:
        print_json({**written, "out": str(out), "window": filters.window.to_json()})
    elif "entries" in written:
        entries = counted(written["entries"], "ledger entry")
        print(f"Wrote {counted(written['hands'], 'hand')} and {entries} to {out}.")
    elif "proofs" in written:
        hands, proved = written["hands"], written["proofs"]
        print(f"Wrote {counted(hands, 'hand')} and {counted(proved, 'proof')} to {out}.")
        if proved < hands:
            print("The other hands are newer than the checkpoint, and so have no proof.")
    else:
        print(f"Wrote {counted(written['hands'], 'hand')} to {out}.")


async def _write_hands(
    source: DataSource,
    hand_ids: AsyncIterator[str],
    out: Path,
    prover: ProofWriter | None,
    show: Show,
) -> dict[str, int]:
    count = proofs = 0
    async for hand_id in hand_ids:
        hand = await source.hand(hand_id)
        text = "".join(export_json_lines(hand))
        draft = out / ".hand.part"
        draft.write_bytes(text.encode())
        draft.replace(out / file_name(hand_id))
        if prover:
            proofs += await prover.write_beside(out / file_name(hand_id), hand)
        count += 1
        show(f"{counted(count, 'hand')} written")
    return {"hands": count} | ({"proofs": proofs} if prover else {})


async def _write_spreadsheets(
    source: DataSource, wanted: HandSelection, out: Path, show: Show
) -> dict[str, int]:
    written = {"hands": 0, "entries": 0}

    async def counting(
        name: str, rows: AsyncIterator[spreadsheets.Row]
    ) -> AsyncIterator[spreadsheets.Row]:
        async for row in rows:
            if not row.get("seat"):  # a hand has a row for each seat, and counts at seat 0
                written[name] += 1
            show(f"{written[name]:,} {name} written")
            yield row

    hands = counting("hands", spreadsheets.hand_rows(source, wanted))
    await spreadsheets.write_csv(out / "hands.csv", spreadsheets.HAND_COLUMNS, hands)
    entries = counting("entries", spreadsheets.entry_rows(source, wanted))
    try:
        await spreadsheets.write_csv(out / "ledger.csv", spreadsheets.ENTRY_COLUMNS, entries)
    except Refused as refused:
        if refused.reason != Reason.REASON_FORBIDDEN:
            raise
        del written["entries"]  # a player gets their hands, and no ledger
    return written
