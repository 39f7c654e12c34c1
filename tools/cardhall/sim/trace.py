"""What happened in a run, and which promises it broke."""

from collections import Counter
from collections.abc import Callable
from hashlib import sha256
from typing import Literal, NamedTuple

Promise = Literal["moves", "fold", "money", "secrets", "audit", "clocks", "health", "progress"]

#: One fault of the code breaks a promise over and over. The first few times say all.
_VIOLATIONS_OF_A_PROMISE_MAX = 3


class Violation(NamedTuple):
    seed: int
    promise: Promise
    at_s: float
    detail: str

    def __str__(self) -> str:
        return f"seed {self.seed} at {self.at_s:.3f} s: {self.promise}: {self.detail}"


class Story:
    def __init__(self, seed: int, now_s: Callable[[], float]) -> None:
        self.seed = seed
        self.now_s = now_s
        self.lines: list[tuple[float, str]] = []
        self.violations: list[Violation] = []
        self.faults: Counter[str] = Counter()
        #: What the run got done, such as hands and top-ups.
        self.work: Counter[str] = Counter()
        #: Covers every line, record, frame and bus message, each with its time.
        self.trace = sha256()

    def tell(self, line: str) -> None:
        self.lines.append((self.now_s(), line))
        self.note(line.encode())

    def note(self, happening: bytes) -> None:
        self.trace.update(b"%f " % self.now_s() + happening)

    def broke(self, promise: Promise, detail: str) -> None:
        if sum(each.promise == promise for each in self.violations) < _VIOLATIONS_OF_A_PROMISE_MAX:
            self.violations.append(Violation(self.seed, promise, round(self.now_s(), 3), detail))
            self.tell(f"VIOLATION of {promise}: {detail}")
