"""Plays one hand of any game without a table service, for tests."""

from random import Random

import pytest

from cardhall.games.chance import Chance
from cardhall.games.interface import Context, Viewer
from cardhall.refusals import Refused

START_MS = 1_800_000_000_000


class Hand:
    """Starts from a deal, or from a given state. The test sets `now_ms`."""

    def __init__(self, game, seed=0, *, settings=None, seats=None, state=None):
        self.game = game
        self.settings = settings or game.default_settings()
        self.seats = range(seats or game.seating(self.settings).players_min)
        self.chance = Chance.of_hand("test", str(seed).encode(), [])
        self.now_ms = START_MS
        self.events = []
        self.state = state
        if state is None:
            self.state = game.initial(self.settings, len(self.seats))
            self.apply(game.deal(self.state, self.context()))

    def context(self, by_table=False, advice=None):
        return Context(self.now_ms, self.chance, by_table, advice)

    def apply(self, events):
        for event in events:
            self.state = self.game.evolve(self.state, event)
        self.events += events
        return events

    def decide(self, seat, command, by_table=False):
        """What a command would cause. It changes nothing."""
        advice = self.game.advise(self.state, seat, command, by_table)
        return self.game.decide(self.state, seat, command, self.context(by_table, advice))

    def send(self, seat, command):
        return self.apply(self.decide(seat, command))

    def time_out(self):
        deadline = self.game.deadline(self.state)
        self.now_ms = max(self.now_ms, deadline.at_ms)
        return self.apply(self.decide(deadline.seat, deadline.command, by_table=True))

    def leave(self, seat):
        return self.apply(self.game.leave(self.state, seat, self.context()))

    def resume(self):
        return self.apply(self.game.resume(self.state, self.context()))

    def view(self, seat=None):
        return self.game.view(self.state, Viewer(seat))

    def prompt(self, seat):
        return self.game.prompt(self.state, seat)

    def legal_moves(self, seat):
        return self.game.legal_moves(self.state, seat)

    @property
    def result(self):
        return self.game.result(self.state)

    def play_out(self, strategies, seed):
        """Lets one strategy play each seat to the end."""
        random = Random(seed)
        while self.result is None:
            seat = next(seat for seat in self.seats if self.prompt(seat))
            self.send(seat, strategies[seat](self.view(seat), self.legal_moves(seat), random))
        return self


def kinds(events):
    return [event.WhichOneof("kind") for event in events]


def refusal_of(hand, seat, command):
    """The reason for which a command is refused. Fails the test if it is not."""
    with pytest.raises(Refused) as refused:
        hand.decide(seat, command)
    return refused.value.reason
