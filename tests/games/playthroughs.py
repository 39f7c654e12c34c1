"""Seeded hands of any game in which everything happens, and the means to probe them."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import partial
from random import Random
from typing import NamedTuple

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from cardhall.games.cards import JOKER, PACK
from cardhall.games.interface import SPECTATOR, Viewer
from cardhall.refusals import Refused
from tests.games.hands import Hand

STEPS_MAX = 2000
CARDS = (*PACK, JOKER)
JUNK_TEXT = ("", " ", "as", "1H", "AS ", "♥", "\x00\x1b[2J", "%s{0}", "K" * 5000)


class Step(NamedTuple):
    #: The hand as it was before.
    before: Hand
    #: Does the step again to a fork of that hand.
    act: Callable
    events: list


class Playthrough(NamedTuple):
    steps: list[Step]
    end: Hand

    @property
    def moments(self):
        return [*(step.before for step in self.steps), self.end]


def fork(hand):
    other = copy(hand)
    other.events = list(hand.events)
    return other


def viewers(hand):
    return [*map(Viewer, hand.seats), SPECTATOR]


def play_through(profile, seed, disruption_rates=(0.02, 0.1, 0.5)):
    seats, changes = profile.tables[seed % len(profile.tables)]
    settings = profile.game.default_settings()
    settings.MergeFrom(profile.game.settings_type(**changes))
    hand = Hand(profile.game, seed, settings=settings, seats=seats)
    random = Random(seed)
    # Some hands are calm, or few would be played to their natural end.
    disruption_rate = random.choice(disruption_rates)
    steps = []
    while hand.result is None:
        assert len(steps) < STEPS_MAX, "the hand does not end"
        now_ms = hand.now_ms + random.randrange(2000)
        due = now_ms >= hand.game.deadline(hand.state).at_ms
        act = Hand.time_out if due else _next_act(profile, hand, random, disruption_rate)
        hand.now_ms = now_ms
        before = fork(hand)
        steps.append(Step(before, act, act(hand)))
    return Playthrough(steps, hand)


def _next_act(profile, hand, random, disruption_rate):
    asked = [seat for seat in hand.seats if hand.prompt(seat)]
    if random.random() > disruption_rate:
        seat = random.choice(asked)
        command = profile.strategy(hand.view(seat), hand.legal_moves(seat), random)
        return partial(Hand.send, seat=seat, command=command)
    seat = random.choice(hand.seats)
    if random.random() < 0.5:
        for command in [any_command(hand, seat, random) for _ in range(3)]:
            with suppress(Refused):
                hand.decide(seat, command)
                return partial(Hand.send, seat=seat, command=command)
    return random.choice([Hand.time_out] * 3 + [Hand.resume] * 4 + [partial(Hand.leave, seat=seat)])


def any_command(hand, seat, random):
    """Any message of the command's type, leaning to the cards that the seat can see."""
    in_view = [text for text in texts_in(hand.view(seat)) if text in CARDS]
    command = hand.game.command_type()
    _fill(command, [in_view or CARDS, in_view or CARDS, CARDS, JUNK_TEXT], random)
    return command


def _fill(message, texts, random):
    fields = message.DESCRIPTOR.fields
    # Of the fields of a oneof the last one set remains, so the order is shuffled.
    for field in random.sample(list(fields), len(fields)):
        if random.random() < 0.15:
            continue
        value = getattr(message, field.name)
        if field.is_repeated:
            for _ in range(random.randrange(5)):
                if field.message_type:
                    _fill(value.add(), texts, random)
                else:
                    value.append(_scalar(field, texts, random))
        elif field.message_type:
            value.SetInParent()
            _fill(value, texts, random)
        else:
            setattr(message, field.name, _scalar(field, texts, random))


def _scalar(field, texts, random):
    if field.type == FieldDescriptor.TYPE_STRING:
        return random.choice(random.choice(texts))
    if field.type == FieldDescriptor.TYPE_BOOL:
        return random.random() < 0.5
    if random.random() < 0.25:
        return random.choice([-(2**31), -1, 99, 2**31 - 1])
    return random.randrange(len(field.enum_type.values) if field.enum_type else 50)


def _parts(message):
    """Yields (owner, field, values) for each field that is set, at any depth."""
    for field, value in message.ListFields():
        values = list(value) if field.is_repeated else [value]
        yield message, field, values
        for one in values:
            if isinstance(one, Message):
                yield from _parts(one)


def texts_in(message):
    return [one for _, _, values in _parts(message) for one in values if isinstance(one, str)]


def relabelled(message, labels):
    """A copy in which every text that `labels` maps is replaced."""
    other = type(message).FromString(message.SerializeToString())
    for owner, field, values in _parts(other):
        if field.type == FieldDescriptor.TYPE_STRING:
            texts = [labels.get(text, text) for text in values]
            if field.is_repeated:
                getattr(owner, field.name)[:] = texts
            else:
                setattr(owner, field.name, texts[0])
    return other


def refolded(hand, events):
    """The same hand with another history."""
    other = fork(hand)
    other.state, other.events = hand.game.initial(hand.settings, len(hand.seats)), []
    other.apply(events)
    return other
