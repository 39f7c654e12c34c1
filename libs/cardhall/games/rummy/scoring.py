"""What a hand is worth as it is arranged."""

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
    Group,
    Label,
)
from cardhall.games.rummy.melds import HAND_SIZE, VALUES, Groups, cards_in, kind_of

_FREE = (LABEL_FIRST_LIFE, LABEL_SECOND_LIFE, LABEL_SEQUENCE, LABEL_SET)


class Scored(NamedTuple):
    groups: tuple[Group, ...]
    #: Before the cap.
    points: int
    wins: bool


def score(groups: Groups, wild: str) -> Scored:
    labels = _labels(groups, wild)
    value_of = VALUES[wild].__getitem__
    counts = [
        0 if label in _FREE else sum(map(value_of, group))
        for group, label in zip(groups, labels, strict=True)
    ]
    judged = tuple(
        Group(cards=group, kind=kind_of(group, wild), label=label, points=count)
        for group, label, count in zip(groups, labels, counts, strict=True)
    )
    points = sum(counts)
    wins = points == 0 and LABEL_SECOND_LIFE in labels and len(cards_in(groups)) == HAND_SIZE
    return Scored(judged, points, wins)


def _labels(groups: Groups, wild: str) -> list[Label.ValueType]:
    kinds = [kind_of(group, wild) for group in groups]
    if GROUP_KIND_PURE not in kinds:
        return [
            LABEL_INVALID if kind == GROUP_KIND_INVALID else LABEL_NEEDS_FIRST_LIFE
            for kind in kinds
        ]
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
    return labels
