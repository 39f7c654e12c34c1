"""What a hand is worth as it is arranged."""

from functools import lru_cache
from typing import NamedTuple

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
    GroupKind,
    Hand,
    Label,
    Score,
)
from cardhall.games.rummy.melds import HAND_SIZE, VALUES, Groups, cards_in, kind_of

_FREE = frozenset([LABEL_FIRST_LIFE, LABEL_SECOND_LIFE, LABEL_SEQUENCE, LABEL_SET])


class Scored(NamedTuple):
    """The kind, label and points of each group, left to right."""

    kinds: tuple[GroupKind.ValueType, ...]
    labels: tuple[Label.ValueType, ...]
    counts: tuple[int, ...]

    @property
    def points(self) -> int:
        """Before the cap."""
        return sum(self.counts)


def score(groups: Groups, wild: str) -> Scored:
    kinds = tuple([kind_of(group, wild) for group in groups])
    labels, value_of = _labels(kinds), VALUES[wild].__getitem__
    counts = [
        0 if label in _FREE else sum(map(value_of, group))
        for group, label in zip(groups, labels, strict=True)
    ]
    return Scored(kinds, labels, tuple(counts))


def wins(groups: Groups, wild: str) -> bool:
    scored = score(groups, wild)
    both_lives = LABEL_SECOND_LIFE in scored.labels
    return both_lives and scored.points == 0 and len(cards_in(groups)) == HAND_SIZE


def add_groups(message: Hand | Score, groups: Groups, wild: str) -> int:
    """Adds each with its kind, label and points. Returns their points, before the cap."""
    scored, add = score(groups, wild), message.groups.add
    for cards, kind, label, points in zip(groups, *scored, strict=True):
        add(cards=cards, kind=kind, label=label, points=points)
    return scored.points


@lru_cache(maxsize=1_024)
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
