"""Cards as people type them: `10H`, `th`, `10♥`, `♥10`, `joker`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from cardhall.games.cards import JOKER, RANKS, rank_of
from cardhall.games.rummy.melds import COPIES
from cardhall.refusals import quoted

_RANKS = {rank: rank for rank in RANKS} | {
    "T": "10",
    "ACE": "A",
    "JACK": "J",
    "QUEEN": "Q",
    "KING": "K",
}
_SUITS = {sign: signs[0] for signs in ("S♠♤", "H♥♡❤", "C♣♧", "D♦♢") for sign in signs}
_CARDS = dict.fromkeys([JOKER, "JKR", "JOKER", "🃏"], JOKER) | {
    spelling: _RANKS[rank] + _SUITS[suit]
    for rank in _RANKS
    for suit in _SUITS
    for spelling in (rank + suit, suit + rank)
}

#: Keyboards add these to emoji, and editors to pasted text.
_INVISIBLE = re.compile("[\u200b-\u200f\u2060\ufe0e\ufe0f\ufeff]")
_CARD_NAME = re.compile(r"[^\s,;]+")


class NotationError(ValueError):
    """Text is not valid card notation. The message names the part at fault."""


def read_cards(text: str) -> tuple[str, ...]:
    """Cards with spaces, commas or semicolons between them."""
    names = _CARD_NAME.findall(_plain(text))
    for name in names:
        if name.upper() not in _CARDS:
            raise NotationError(
                f"{quoted(name)} is not a card. Write rank then suit, as in 10H, or JK for a joker"
            )
    return tuple(_CARDS[name.upper()] for name in names)


def read_wild(text: str) -> str:
    """A rank, or any card of that rank."""
    name = _plain(text).strip().upper()
    if name in _RANKS:
        return _RANKS[name]
    if _CARDS.get(name, JOKER) == JOKER:
        raise NotationError(f"the wild rank must be A, 2 to 10, J, Q or K, not {quoted(text)}")
    return rank_of(_CARDS[name])


def check_copies(cards: Iterable[str]) -> None:
    for card, count in Counter(cards).items():
        if count > COPIES[card]:
            raise NotationError(f"{card} appears {count} times, but the deck has {COPIES[card]}")


def _plain(text: str) -> str:
    return _INVISIBLE.sub("", unicodedata.normalize("NFKC", text))
