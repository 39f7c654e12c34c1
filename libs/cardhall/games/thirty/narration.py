"""Events and views as text for a terminal."""

from collections.abc import Sequence

from cardhall.api.thirty.v1 import thirty_pb2 as pb


def describe(event: pb.Event, names: Sequence[str]) -> str:
    match event.WhichOneof("kind"):
        case "dealt":
            return _dealt(event.dealt, names)
        case "turn_started":
            return f"Turn {event.turn_started.turn}: {names[event.turn_started.seat]}"
        case "drew":
            return _drew(event.drew, names)
        case "took":
            return f"{names[event.took.seat]} takes {event.took.card} and scores it"
        case "played":
            return f"{names[event.played.seat]} plays {event.played.card or 'a card'} face down"
        case "answer_asked":
            return f"{names[event.answer_asked.seat]} may answer"
        case "unanswered":
            return f"No answer: {names[event.unanswered.seat]} scores {event.unanswered.card}"
        case "duelled":
            return _duelled(event.duelled, names)
        case "revealed":
            return f"{names[event.revealed.seat]}'s hidden {event.revealed.card} is revealed"
        case "piles_evolved":
            evolved = event.piles_evolved
            fate = "leaves the game" if evolved.removed else "turns up on the discard pile"
            return f"{evolved.card} {fate}"
        case "passed":
            return f"Turn {event.passed.turn}: {names[event.passed.seat]} cannot act and passes"
        case "timed_out":
            return f"{names[event.timed_out.seat]} runs out of time"
        case "left":
            return f"{names[event.left.seat]} leaves"
        case "clock_reset":
            return "The clock is reset"
        case "ended":
            return _ended(event.ended, names)
    return "An unknown event"


def picture(view: pb.View, names: Sequence[str]) -> str:
    lines = [
        f"Turn {view.turn}   draw pile {view.draw_pile_size}   "
        f"discards {' '.join(view.discard_pile) or 'none'}"
    ]
    for number, seat in enumerate(view.seats):
        marker = ">" if number == view.asked_seat and view.phase != pb.PHASE_OVER else " "
        lines.append(f"{marker} {names[number]}{' (left)' if seat.left else ''}: {_hand(seat)}")
        lines += [f"    {_suit(suit)}" for suit in seat.suits]
    if view.phase == pb.PHASE_ANSWER:
        lines.append(f"{names[view.turn_seat]} has played {view.played_card or 'a card'}")
    if view.phase == pb.PHASE_OVER:
        lines.append(_ended(view.ended, names))
    return "\n".join(lines)


def _hand(seat: pb.SeatView) -> str:
    cards = [
        held.card + ("(waiting)" if held.waiting else "(exposed)" if held.exposed else "")
        for held in seat.hand
    ]
    return " ".join(cards + ["??"] * (seat.hand_size - len(cards))) or "no cards"


def _suit(suit: pb.SuitView) -> str:
    total = str(suit.known_points) if suit.hidden_card else f"{suit.known_points}+?"
    return " ".join([f"{suit.suit} {total:<4} [{suit.hidden_card or '??'}]", *suit.scored])


def _dealt(dealt: pb.Dealt, names: Sequence[str]) -> str:
    parts = [f"The cards are dealt and {names[dealt.first_seat]} begins"]
    for name, seat in zip(names, dealt.seats, strict=False):
        if seat.hand:
            parts.append(f"{name} holds {' '.join(seat.hand)}")
        if seat.hidden:
            parts.append(f"{name}'s hidden cards are {' '.join(seat.hidden)}")
    return "; ".join(parts)


def _drew(drew: pb.Drew, names: Sequence[str]) -> str:
    verb = "must draw" if drew.penalty else "draws"
    fate = "scores" if drew.scored else "keeps"
    return f"{names[drew.seat]} {verb} {drew.card or 'a card'} and {fate} it"


def _duelled(duel: pb.Duelled, names: Sequence[str]) -> str:
    attacker, defender = names[duel.attacker_seat], names[duel.defender_seat]
    if duel.forced:
        clash = f"{attacker} forces {duel.attacker_card} against {duel.defender_card}"
    else:
        clash = f"{defender} answers {duel.attacker_card} with {duel.defender_card}"
    if duel.attacker_won:
        winner, high, low = attacker, duel.attacker_card, duel.defender_card
    else:
        winner, high, low = defender, duel.defender_card, duel.attacker_card
    return f"{clash}: {winner} scores {low}, and {defender} holds {high} exposed"


def _ended(ended: pb.Ended, names: Sequence[str]) -> str:
    winners = " and ".join(
        names[seat] + (" (forfeited)" if ended.seats[seat].forfeited else "")
        for seat in ended.winner_seats
    )
    verb = "wins" if len(ended.winner_seats) == 1 else "win"
    points = ended.seats[ended.winner_seats[0]].best_points
    return f"{'The cards ran out: ' if ended.cards_ran_out else ''}{winners} {verb} with {points}"
