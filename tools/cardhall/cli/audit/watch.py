"""`cardhall audit watch`: follows the public log, and fails on a fork."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from cardhall.audit.checkpoints.history import describe_restore
from cardhall.audit.checkpoints.period import checkpoint_json
from cardhall.audit.checkpoints.watching import Sighting, look
from cardhall.audit.data_source import DataSource
from cardhall.audit.hands.keys import TrustedKeys, pinned_keys
from cardhall.characters import printable
from cardhall.cli.audit.verify import KeyOption
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import EXIT_CHECK_FAILED, CommandError, console, print_json
from cardhall.cli.common.process import cancel_on_signal
from cardhall.cli.common.source import SourceOptions, plain_errors
from cardhall.refusals import Reason, Refused

_PASSING = (Reason.REASON_UNAVAILABLE, Reason.REASON_OVERLOADED, Reason.REASON_RATE_LIMITED)
_EVERY_S_MIN, _EVERY_S_MAX = 0.1, 86_400


def watch(
    where: SourceOptions,
    checkpoint: Annotated[
        Path, typer.Option(metavar="FILE", help="Where to keep the newest checkpoint.")
    ] = Path("checkpoint.txt"),
    key: KeyOption = None,
    every: Annotated[float, typer.Option(metavar="SECONDS", help="How often to look.")] = 10,
    once: Annotated[bool, typer.Option("--once", help="Look once, as from cron.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Follow the public log, with no token, and fail if it ever contradicts itself."""
    if not _EVERY_S_MIN <= every <= _EVERY_S_MAX:
        raise CommandError(f"--every takes from {_EVERY_S_MIN} to {_EVERY_S_MAX:,} seconds")
    with plain_errors():
        keys = pinned_keys(key) if key else None
    out = console(stderr=as_json)

    def say(line: str) -> None:
        out.print(f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ} {printable(line)}")

    async def follow(source: DataSource) -> Sighting:
        if not once:
            return await _follow(source, checkpoint, keys, every, say)
        seen = await look(source, checkpoint, keys)
        _tell(seen, say)
        return seen

    seen = replace(where, token="").read(follow)
    if as_json:
        print_json(_to_json(seen))
    if seen.problem:
        message = f"FAILED {seen.problem}. The evidence is in {seen.evidence}."
        console(stderr=True).print(printable(message), style="bold red")
        raise typer.Exit(EXIT_CHECK_FAILED)


async def _follow(
    source: DataSource,
    path: Path,
    keys: TrustedKeys | None,
    every_s: float,
    say: Callable[[str], None],
) -> Sighting:
    """Until a problem, or a signal. It outlasts an outage once it has reached the log."""
    seen = await look(source, path, keys)
    _tell(seen, say)
    cancel_on_signal()
    with suppress(asyncio.CancelledError):
        while not seen.problem:
            await asyncio.sleep(every_s)
            try:
                seen = await look(source, path, keys)
            except Refused as refused:
                if refused.reason not in _PASSING:
                    raise
                say(f"Cannot read the log, and will try again: {refused.message}")
                continue
            if seen.advanced:
                _tell(seen, say)
    return seen


def _tell(seen: Sighting, say: Callable[[str], None]) -> None:
    if seen.problem or not seen.checkpoint:
        return
    for named in reversed(seen.restores):
        say(f"{describe_restore(named)} It undid nothing that was seen here.")
    say(f"{seen.checkpoint.origin} has {seen.checkpoint.size:,} leaves, by key {seen.key_id}.")


def _to_json(seen: Sighting) -> dict[str, object]:
    return (checkpoint_json(seen.checkpoint) if seen.checkpoint else {}) | {
        "consistent": not seen.problem,
        "problem": seen.problem,
        "evidence": str(seen.evidence or ""),
        "key": seen.key_id,
        "restores": [checkpoint_json(each) for each in seen.restores],
    }
