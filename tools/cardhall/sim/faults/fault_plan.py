"""Which faults a seed brings, and how often.

Each seed switches some kinds off and makes others frequent. With all of them always on, the
blunt ones would hide the subtle ones.
"""

from random import Random

from cardhall.sim.trace import Story

#: Each kind's usual chance: for one commit, read, call or message, or for one gust of the storm.
CHANCES = {
    "crash before a commit": 0.004,
    "crash after a commit": 0.004,
    "failed commit": 0.006,
    "commit that lands and fails": 0.006,
    "slow commit": 0.002,
    "failed read": 0.001,
    "lost call": 0.015,
    "lost reply": 0.015,
    "late call": 0.015,
    "repeated call": 0.02,
    "broken stream": 0.002,
    "stalled stream": 0.001,
    "lost message": 0.08,
    "late message": 0.08,
    "repeated message": 0.08,
    "failed publish": 0.04,
    "kill": 0.06,
    "clean stop": 0.02,
    "stall": 0.06,
    "full disk": 0.03,
    "bus outage": 0.03,
    "clock forward": 0.03,
    "clock back": 0.03,
    "deleted snapshots": 0.03,
    "closed table": 0.015,
    "rebuilt leaderboards": 0.01,
    "client vanishes": 0.08,
    "client stops reading": 0.06,
}
_STRENGTHS = (0, 0, 0.5, 1, 1, 3)


class Weather:
    def __init__(self, random: Random, story: Story) -> None:
        self.random = random
        self.story = story
        self._chances = {kind: usual * random.choice(_STRENGTHS) for kind, usual in CHANCES.items()}
        self._lag_s = random.choice((0.0002, 0.002, 0.02))
        #: Whether reads let other tasks run, as they do on PostgreSQL and not on SQLite.
        self.remote_database = random.random() < 0.5
        self.calm = False

    def strikes(self, kind: str, victim: str) -> bool:
        if self.calm or self.random.random() >= self._chances[kind]:
            return False
        self.story.faults[kind] += 1
        self.story.tell(f"{kind}: {victim}")
        return True

    def lag_s(self) -> float:
        """How long a healthy hop or commit takes."""
        return self.random.expovariate(1 / self._lag_s)

    def spell_s(self) -> float:
        """How long a fault lasts: a blink, about a detector's patience, or past every time-out."""
        return self.random.uniform(*self.random.choice(((0.01, 0.5), (0.01, 0.5), (1, 4), (4, 12))))
