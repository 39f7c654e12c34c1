"""The leaderboard's settings."""

from difflib import get_close_matches
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field

from cardhall.leaderboard.boards.catalogue import Board
from cardhall.refusals import Refused, quoted
from cardhall.runtime.settings import ServiceSettings


def _known_zone(name: str) -> str:
    zones = {zone.lower(): zone for zone in sorted(available_timezones())}
    typed = name.strip().lower().replace(" ", "_")
    if typed in zones:
        return zones[typed]
    close = get_close_matches(typed, zones, n=1)
    advice = f"Did you mean {zones[close[0]]}?" if close else "Name one such as Asia/Kolkata."
    raise ValueError(f"there is no time zone {quoted(name)}. {advice}")


def _known_boards(game_center_ids: dict[str, str]) -> dict[str, str]:
    for name in game_center_ids:
        try:
            Board.named(name)
        except Refused as refused:
            raise ValueError(f'{quoted(name)} is no "game" or "game/room". {refused}') from None
    return game_center_ids


class Settings(ServiceSettings):
    """What an operator can set. docs/leaderboards.md explains each."""

    # Not validated by default: listing the zones reads hundreds of files.
    time_zone: Annotated[str, AfterValidator(_known_zone)] = Field("UTC", validate_default=False)
    boards_count_private_tables: bool = False
    game_center_ids: Annotated[dict[str, str], AfterValidator(_known_boards)] = Field({})
