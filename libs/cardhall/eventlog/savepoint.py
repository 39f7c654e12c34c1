"""Undoes a record that failed halfway, in memory."""

from dataclasses import fields
from operator import attrgetter

from cardhall.eventlog.state import Hand, Table

_HAND_FIELDS = tuple(each.name for each in fields(Hand))
_values_of_hand = attrgetter(*_HAND_FIELDS)
_CONTAINERS = (dict, set, list)


class Savepoint:
    """A table as it stood. A shallow copy is enough: its messages and game state never change."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._of_table = {
            name: value.copy() if type(value) in _CONTAINERS else value
            for name, value in vars(table).items()
        }
        self._of_hand = [
            value.copy() if type(value) in _CONTAINERS else value
            for value in (_values_of_hand(table.hand) if table.hand else ())
        ]

    def roll_back(self) -> None:
        """At most once."""
        vars(self._table).update(self._of_table)
        for name, value in zip(_HAND_FIELDS, self._of_hand, strict=False):
            setattr(self._table.hand, name, value)
