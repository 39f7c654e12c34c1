"""The questions that `cardhall rummy solve` reads, and its answers."""

import json
import re
from collections.abc import Iterator
from io import BufferedReader, TextIOWrapper
from typing import Any

from cardhall.api.rummy.v1.rummy_pb2 import GroupKind, Hand, Label
from cardhall.games.rummy.melds import HAND_SIZE, Groups, cards_in
from cardhall.games.rummy.notation import NotationError, check_copies, read_cards, read_wild
from cardhall.games.rummy.scoring import add_groups, wins
from cardhall.games.rummy.settings import default_settings
from cardhall.games.rummy.solver.distance import outlook
from cardhall.games.rummy.solver.search import best_arrangement
from cardhall.refusals import quoted

Answer = dict[str, Any]

GROUP_SEPARATOR = re.compile("[/|]")
LINE_CHARACTERS_MAX = 65_536

_POINTS_CAP = default_settings().points_cap
_EXAMPLE = '{"wild": "7", "hand": ["AS", "10H", ...]}'


def answer_lines(source: BufferedReader) -> Iterator[Answer]:
    """An answer or an error for each line that is not blank, as soon as it has been read."""
    encoding = json.detect_encoding(source.peek(4)[:4])
    with TextIOWrapper(source, encoding, errors="replace") as text:
        for number, line in enumerate(_lines(text), 1):
            try:
                if line:
                    yield answer(_question(line))
            except NotationError as error:
                yield {"error": f"line {number}: {error}", "line": number}


def answer(question: dict[str, object]) -> Answer:
    if question.get("wild") is None:
        raise NotationError(f'"wild" is missing. Name the wild rank, as in {_EXAMPLE}')
    wild = read_wild(str(question["wild"]))
    hand, groups = question.get("hand"), question.get("groups")
    if (hand is None) == (groups is None):
        raise NotationError('give either "hand", to be arranged, or "groups", to be scored')
    return _scored(_groups(groups), wild) if hand is None else _solved(_cards(hand), wild)


def _solved(cards: tuple[str, ...], wild: str) -> Answer:
    if len(cards) != HAND_SIZE:
        raise NotationError(f"a hand has {HAND_SIZE} cards, not {len(cards)}")
    check_copies(cards)
    best = _scored(best_arrangement(cards, wild), wild)
    return best | {"distance": outlook(cards, wild).distance}


def _scored(groups: Groups, wild: str) -> Answer:
    cards = cards_in(groups)
    if not 1 <= len(cards) <= HAND_SIZE:
        raise NotationError(f"the groups must hold 1 to {HAND_SIZE} cards, not {len(cards)}")
    check_copies(cards)
    shown = Hand()
    points = add_groups(shown, groups, wild)
    return {
        "points": min(points, _POINTS_CAP),
        "wins": wins(groups, wild),
        "groups": [
            {
                "cards": list(group.cards),
                "kind": GroupKind.Name(group.kind).removeprefix("GROUP_KIND_").lower(),
                "label": Label.Name(group.label).removeprefix("LABEL_").lower(),
                "points": group.points,
            }
            for group in shown.groups
        ],
        "uncapped_points": points,
    }


def _lines(text: TextIOWrapper) -> Iterator[str]:
    """Stripped lines. Of one that is too long, just enough is kept to tell that it is."""
    while line := text.readline(LINE_CHARACTERS_MAX + 1):
        if len(line.rstrip("\n")) <= LINE_CHARACTERS_MAX:
            # Files that were joined have a byte order mark at each seam.
            yield line.lstrip("\ufeff").strip()
            continue
        yield line
        while line and not line.endswith("\n"):
            line = text.readline(LINE_CHARACTERS_MAX)


def _question(line: str) -> dict[str, object]:
    if len(line) > LINE_CHARACTERS_MAX:
        raise NotationError(f"it is longer than {LINE_CHARACTERS_MAX:,} characters")
    advice = f"Write one object on each line, as in {_EXAMPLE}"
    try:
        question = json.loads(line)
    except json.JSONDecodeError as error:
        raise NotationError(f"it is not JSON from column {error.colno}. {advice}") from None
    except (ValueError, RecursionError):
        raise NotationError(f"a value is too long or too deeply nested. {advice}") from None
    if not isinstance(question, dict):
        raise NotationError(f"it is not a JSON object. {advice}")
    return {key.strip().lower(): value for key, value in question.items()}


def _groups(value: object) -> Groups:
    if isinstance(value, str):
        return tuple(filter(None, map(read_cards, GROUP_SEPARATOR.split(value))))
    if isinstance(value, list):
        groups = tuple(filter(None, map(_cards, value)))
        # A flat list of cards is a mistake more often than it is so many groups of one.
        if len(groups) < 2 or not all(isinstance(g, str) and len(_cards(g)) == 1 for g in value):
            return groups
    raise NotationError('"groups" must be a list of groups, as in [["AS", "2S", "3S"], ["KH"]]')


def _cards(value: object) -> tuple[str, ...]:
    names: list[Any] = value if isinstance(value, list) else [value]
    for name in names:
        if not isinstance(name, str):
            what = "a list" if isinstance(name, list) else quoted(json.dumps(name))
            raise NotationError(f'{what} is not a card. Write each as a string, as in "10H"')
    return read_cards(" ".join(names))
