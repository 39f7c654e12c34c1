"""What went wrong, and where."""

from dataclasses import dataclass

from cardhall.characters import printable


class Unreadable(Exception):
    """A file is not what it was given as, so nothing in it could be checked."""


class CheckFailed(Exception):
    """Ends the check of a record. Whoever catches it knows the place."""

    def __init__(self, problem: str, expected: str = "", found: str = "", event: int = 0) -> None:
        super().__init__(problem)
        self.problem = problem
        self.expected = expected
        self.found = found
        self.event = event


@dataclass(frozen=True)
class Failure:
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
    def of(cls, fault: CheckFailed, hand_id: str, table_id: str, sequence: int) -> "Failure":
        return cls(
            fault.problem, hand_id, table_id, sequence, fault.event, fault.expected, fault.found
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
