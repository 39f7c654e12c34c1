"""The options with which `audit verify` holds the data to a saved checkpoint."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cardhall.audit.checkpoints.extension import Extension, check_extension
from cardhall.audit.checkpoints.saved_files import SavedCheckpoint
from cardhall.audit.hands.keys import TrustedKeys
from cardhall.audit.hands.report import VerificationReport
from cardhall.cli.common.option_groups import panel_option
from cardhall.cli.common.output import CommandError
from cardhall.cli.common.source import SourceOptions

_PANEL = "The public log"
_CheckpointOption = Annotated[
    Path | None,
    panel_option(_PANEL, "--checkpoint", "FILE", "Also fail unless the data extends this one."),
]
_LeavesOption = Annotated[
    Path | None,
    panel_option(_PANEL, "--leaves", "FILE", "Its leaves, to name each change in a rewritten log."),
]


@dataclass(frozen=True)
class CheckpointOptions:
    """Files that `audit checkpoint` printed at some earlier time."""

    checkpoint: _CheckpointOption = None
    leaves: _LeavesOption = None

    def read(self) -> SavedCheckpoint | None:
        if self.leaves and not self.checkpoint:
            raise CommandError("--leaves goes with --checkpoint")
        return SavedCheckpoint.read(self.checkpoint) if self.checkpoint else None

    def check(
        self,
        where: SourceOptions,
        saved: SavedCheckpoint,
        keys: TrustedKeys | None,
        report: VerificationReport,
    ) -> Extension:
        """Of all the data, whichever hands were chosen."""
        return where.read(
            lambda source: check_extension(
                source, saved, report.fail, keys=keys, leaves=self.leaves
            ),
            ledger=True,
        )
