"""The discard to recommend. It is chosen from a player's own cards and the discard pile alone."""

from collections.abc import Sequence

from cardhall.games.rummy.arranging import in_suit_order, without
from cardhall.games.rummy.melds import COPIES, JOKERS, VALUES
from cardhall.games.rummy.solver.distance import outlook, outlooks_after_discard
from cardhall.games.rummy.solver.search import lowest_points, winning_discards


def fair_hints(cards: tuple[str, ...], wild: str) -> list[str]:
    """What the rules let a hint name: a win if there is one, and a joker only if it must."""
    options = winning_discards(cards, wild) or dict.fromkeys(in_suit_order(cards))
    return [card for card in options if card not in JOKERS[wild]] or list(options)


def best_discard(cards: tuple[str, ...], wild: str, discard_pile: Sequence[str]) -> str:
    """Leaves the hand nearest to a win, then with most unseen cards that help, then cheapest."""
    allowed = fair_hints(cards, wild)
    if winning_discards(cards, wild):
        return allowed[0]
    # The one search finds nothing if the only cards to spare are jokers.
    outlooks = outlooks_after_discard(cards, wild) or {
        card: outlook(without(cards, card), wild) for card in allowed
    }
    unseen = dict(COPIES)
    for card in (*cards, *discard_pile):
        unseen[card] -= 1
    promise = {
        card: (-distance, sum(unseen[wanted] for wanted in helpful))
        for card, (distance, helpful) in outlooks.items()
    }
    most = max(promise.values())
    best = [card for card in promise if promise[card] == most]
    if len(best) == 1:
        return best[0]
    return min(best, key=lambda c: (lowest_points(without(cards, c), wild), -VALUES[wild][c]))
