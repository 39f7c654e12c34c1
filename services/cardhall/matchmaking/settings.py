"""Matchmaking's settings."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from cardhall.matchmaking.rooms.rooms_file import DEFAULT_ROOMS
from cardhall.runtime.settings import ServiceSettings

Pace = Literal["normal", "instant"]


class Settings(ServiceSettings):
    """What an operator can set. docs/lobby.md explains each."""

    rooms: Path = DEFAULT_ROOMS
    pace: Pace = "normal"
    quick_match_wait_ms: int = Field(5_000, ge=0, le=60_000)
    ticket_lifetime_ms: int = Field(120_000, ge=1_000, le=3_600_000)
    tickets_waiting_max: int = Field(20_000, ge=1)
    requests_per_10_minutes: int = Field(150, ge=1, le=10**9)

    @property
    def rating_wait_ms(self) -> int:
        """How long a quick match waits for near ratings. It ends well before the ticket does."""
        if self.pace == "instant":
            return 0
        return min(self.quick_match_wait_ms, self.ticket_lifetime_ms // 2)
