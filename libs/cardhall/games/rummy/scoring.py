"""What a hand is worth as it is arranged."""

from collections.abc import Sequence
from functools import lru_cache
from operator import mul
from typing import NamedTuple

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer

from cardhall.api.rummy.v1.rummy_pb2 import (
    GROUP_KIND_INVALID,
    GROUP_KIND_PURE,
    GROUP_KIND_SEQUENCE,
    GROUP_KIND_SET,
    LABEL_FIRST_LIFE,
    LABEL_INVALID,
    LABEL_NEEDS_FIRST_LIFE,
    LABEL_NEEDS_SECOND_LIFE,
    LABEL_SECOND_LIFE,
    LABEL_SEQUENCE,
    LABEL_SET,
    Group,
    GroupKind,
    Hand,
    Label,
)
from cardhall.games.rummy.melds import HAND_SIZE, VALUES, Groups, cards_in, kind_of

_FREE = frozenset([LABEL_FIRST_LIFE, LABEL_SECOND_LIFE, LABEL_SEQUENCE, LABEL_SET])


class Scored(NamedTuple):
    """The kind, label and points of each group, left to right."""

    kinds: list[GroupKind.ValueType]
    labels: tuple[Label.ValueType, ...]
    counts: list[int]

    @property
    def points(self) -> int:
        """Before the cap."""
        return sum(self.counts)


def score(groups: Groups, wild: str) -> Scored:
    kinds, values = [], []
    for group in groups:
        kind, value = _kind_and_value(group, wild)
        kinds.append(kind)
        values.append(value)
    labels, counted = _roles(tuple(kinds))
    return Scored(kinds, labels, list(map(mul, values, counted)))


def wins(groups: Groups, wild: str) -> bool:
    scored = score(groups, wild)
    both_lives = LABEL_SECOND_LIFE in scored.labels
    return both_lives and scored.points == 0 and len(cards_in(groups)) == HAND_SIZE


def judged(groups: Groups, wild: str) -> Sequence[Group]:
    hand = Hand()
    add_judged(hand.groups, groups, wild)
    return hand.groups


def add_judged(
    messages: "RepeatedCompositeFieldContainer[Group]", groups: Groups, wild: str
) -> int:
    """Returns their points."""
    scored = score(groups, wild)
    for cards, kind, label, points in zip(groups, *scored, strict=True):
        group = messages.add()
        group.cards.extend(cards)
        group.kind, group.label, group.points = kind, label, points
    return scored.points


@lru_cache(maxsize=8_192)
def _kind_and_value(group: tuple[str, ...], wild: str) -> tuple[GroupKind.ValueType, int]:
    """Cached because a move leaves most groups as they were."""
    return kind_of(group, wild), sum(map(VALUES[wild].__getitem__, group))


@lru_cache(maxsize=4_096)
def _roles(
    kinds: tuple[GroupKind.ValueType, ...],
) -> tuple[tuple[Label.ValueType, ...], tuple[bool, ...]]:
    """Each group's label, and whether its cards count."""
    labels = _labels(kinds)
    return labels, tuple(label not in _FREE for label in labels)


def _labels(kinds: tuple[GroupKind.ValueType, ...]) -> tuple[Label.ValueType, ...]:
    if GROUP_KIND_PURE not in kinds:
        return tuple(
            LABEL_INVALID if kind == GROUP_KIND_INVALID else LABEL_NEEDS_FIRST_LIFE
            for kind in kinds
        )
    both_lives = kinds.count(GROUP_KIND_PURE) + kinds.count(GROUP_KIND_SEQUENCE) > 1
    captions = {
        GROUP_KIND_PURE: LABEL_SEQUENCE,
        GROUP_KIND_SEQUENCE: LABEL_SEQUENCE,
        GROUP_KIND_SET: LABEL_SET if both_lives else LABEL_NEEDS_SECOND_LIFE,
        GROUP_KIND_INVALID: LABEL_INVALID,
    }
    labels = [captions[kind] for kind in kinds]
    labels[kinds.index(GROUP_KIND_PURE)] = LABEL_FIRST_LIFE
    if both_lives:
        labels[labels.index(LABEL_SEQUENCE)] = LABEL_SECOND_LIFE
    return tuple(labels)
