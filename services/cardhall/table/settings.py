"""The table service's settings. docs/settings.md explains each."""

from pydantic import PositiveInt

from cardhall.runtime.settings import ServiceSettings


class Settings(ServiceSettings):
    """What an operator can tell the table service."""

    #: Past either of these, a process starts no more tables, so that running ones keep their speed.
    tables_max: PositiveInt = 20_000
    overload_lag_ms: PositiveInt = 400
    #: How many solo hands one account may end.
    runs_per_10_minutes: PositiveInt = 150
