"""Which hands an audit is about."""

from collections.abc import Iterable
from dataclasses import dataclass

from cardhall.api.table.v1.history_pb2 import ListHandsRequest


@dataclass(frozen=True)
class HandSelection:
    """Conditions that must all hold. One that is empty or 0 always does."""

    #: Each of them was dealt in.
    player_ids: tuple[str, ...] = ()
    table_id: str = ""
    game: str = ""
    since_ms: int = 0
    until_ms: int = 0
    oldest_first: bool = True
    page_size: int = 0

    def fits(self, table_id: str, game: str, time_ms: int) -> bool:
        """Leaves the players aside."""
        return (
            self.table_id in ("", table_id)
            and self.game in ("", game)
            and self.since_ms <= time_ms
            and not 0 < self.until_ms <= time_ms
        )

    def fits_hand(self, table_id: str, game: str, time_ms: int, player_ids: Iterable[str]) -> bool:
        return self.fits(table_id, game, time_ms) and set(self.player_ids) <= set(player_ids)

    def request(self) -> ListHandsRequest:
        """The server selects by one player, so the others are left to the caller."""
        return ListHandsRequest(
            player_id=self.player_ids[0] if self.player_ids else "",
            table_id=self.table_id,
            game=self.game,
            since_ms=self.since_ms,
            until_ms=self.until_ms,
            oldest_first=self.oldest_first,
            page_size=self.page_size,
        )
