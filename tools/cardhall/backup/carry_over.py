"""What a restore must not undo, taken from the old data where that still exists."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cardhall.backup.carry_accounts import carry_accounts
from cardhall.backup.carry_purchases import carry_purchases
from cardhall.backup.manifest import Manifest
from cardhall.backup.old_data import OldData, find_old_data, reading
from cardhall.backup.places import Place, data_folders_in, place_of, with_neighbours
from cardhall.backup.rows import migrate_to_newest
from cardhall.backup.stores import Stores, find_stores
from cardhall.refusals import Refused
from cardhall.runtime.db.database import Transaction
from cardhall.runtime.settings import SettingsError
from cardhall.wallet.ledger.ledger import LedgerError

_CARRY = {"gateway": carry_accounts, "wallet": carry_purchases}


class OldDataOptions(NamedTuple):
    """What the operator said of the old data."""

    wanted: bool = True
    #: Where it is. Nowhere else is tried.
    place: Place | None = None
    #: The settings file, whose data folder or database is worth a look.
    config: Path | None = None


class Carried(NamedTuple):
    """One service's changes since the backup: where they came from and how many, or why not."""

    source: str = ""
    last_used_ms: int = 0
    counts: dict[str, int] = {}  # noqa: RUF012
    why_lost: str = ""


class CarryOver:
    """Finds the old data before a restore writes, and then applies it to each restored database."""

    def __init__(self, options: OldDataOptions) -> None:
        self.results = dict.fromkeys(_CARRY, Carried(why_lost="you gave --no-carry-over"))
        self._options = options
        self._found: dict[str, OldData] = {}

    async def find(self, backup: Path, manifest: Manifest, stores: Stores, keys: Path) -> None:
        for service in _CARRY if self._options.wanted else ():
            if expected := self._options.place:
                places = [expected]
            else:
                origin = manifest.origins.get(service)
                expected = place_of(origin, keys) if origin else None
                likely = self._likely_places(service, backup, stores, keys)
                places = await with_neighbours(service, [expected, *likely] if expected else likely)
            try:
                found = await find_old_data(service, backup, manifest.log_id, expected, places)
                self._found[service] = found
            except SettingsError as error:
                self.results[service] = Carried(why_lost=str(error))
        if self._options.place and self._options.wanted and not self._found:
            raise SettingsError(f"cannot use the old data at {self.results['gateway'].why_lost}")

    async def apply(self, service: str, tx: Transaction) -> None:
        """Damaged old data is often the reason for a restore, so it does not stop one."""
        if not (found := self._found.get(service)):
            return
        try:
            async with tx.savepoint(), reading(service, found.place) as old:
                await migrate_to_newest(service, tx)
                counts = await _CARRY[service](old, tx)
            self.results[service] = Carried(str(found.place), found.progress[0], counts)
        except (SettingsError, Refused, LedgerError) as error:
            self.results[service] = Carried(why_lost=f"{found.place}: {error}")

    def _likely_places(
        self, service: str, backup: Path, stores: Stores, keys: Path
    ) -> Sequence[Place]:
        """All that there is to go by for a backup of 0.1.0, which does not name its origin."""
        known = [stores[service]]
        with suppress(SettingsError):
            known.append(find_stores(self._options.config)[service])
        folders = [store.data for store in known] + [keys.parent]
        places = [*map(Place.of, known), *(Place(folder.resolve()) for folder in folders)]
        return places + data_folders_in(service, backup.resolve().parent)
