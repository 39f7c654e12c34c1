"""Cards are strings everywhere: rank then suit (`AS`, `10H`), or `JK` for a printed joker."""

RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
SUITS = ("S", "H", "C", "D")
JOKER = "JK"

#: The 52 cards, by suit and then from ace to king.
PACK = tuple(rank + suit for suit in SUITS for rank in RANKS)

#: From 1 for an ace to 13 for a king.
NUMBER = {card: RANKS.index(card[:-1]) + 1 for card in PACK}


def rank_of(card: str) -> str:
    return card[:-1]


def suit_of(card: str) -> str:
    return card[-1]
