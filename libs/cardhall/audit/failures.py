"""The errors that checks raise, and the failures that a report lists."""

from dataclasses import dataclass

from cardhall.characters import printable


class Unreadable(Exception):
    """An input cannot be parsed, so nothing in it could be checked."""


class CheckFailed(Exception):
    """A record failed a check. The caller, which knows the location, makes a Failure of it."""

    def __init__(self, problem: str, expected: str = "", found: str = "", event: int = 0) -> None:
        super().__init__(problem)
        self.problem = problem
        self.expected = expected
        self.found = found
        self.event = event


@dataclass(frozen=True)
class Failure:
    """A failed check with its location, as a report lists it."""

    problem: str
    hand_id: str = ""
    table_id: str = ""
    #: The record's number in its table's log, and the event's in the record. Both count from 1.
    sequence: int = 0
    event: int = 0
    expected: str = ""
    found: str = ""
    file: str = ""

    @classmethod
    def of(cls, failed: CheckFailed, hand_id: str, table_id: str, sequence: int) -> "Failure":
        return cls(
            failed.problem, hand_id, table_id, sequence, failed.event, failed.expected, failed.found
        )

    def __str__(self) -> str:
        places = {
            "file": self.file,
            "hand": self.hand_id,
            "table": self.table_id,
            "record": self.sequence,
            "event": self.event,
        }
        place = ", ".join(f"{name} {value}" for name, value in places.items() if value)
        contrast = f" (expected {self.expected}, found {self.found})" if self.expected else ""
        return printable(f"{place}: {self.problem}{contrast}".removeprefix(": "))
