"""A table as docs/verifying.md specifies it, on records as JSON and with none of Cardhall's code.

It works out the table's own events. A game's events and scores are taken from the record.
"""

from copy import deepcopy
from itertools import count

SIT_OUT_MS = 120_000
NEEDS_NO_PROMPT = {
    "rummy": lambda kind: kind in ("drop", "hint", "arrange", "sort"),
    "thirty": lambda kind: False,
    "trail": lambda kind: kind not in ("lay", "resume"),
}
RAISES_PROMPT = {
    "rummy": (),
    "thirty": ("turn_started", "answer_asked"),
    "trail": ("drew", "paused", "resumed"),
}


def kind_of(message, *besides):
    (kind,) = message.keys() - {"@type", "at_ms", *besides}
    return kind


class SpecifiedHand:
    def __init__(self, opened, seed, deadline_ms):
        self.opened, self.seed, self.deadline_ms = opened, seed, deadline_ms
        self.players = [seating["player"]["id"] for seating in opened["seats"]]
        self.step = "commit"
        self.answers, self.commitments = {}, []
        self.leaving, self.quitting, self.gone = set(), set(), {}
        self.dropped, self.not_staying = {}, set()
        self.prompt = self.turns = self.marked_ms = self.touched_ms = 0


class SpecifiedTable:
    def __init__(self):
        self.info, self.hand, self.seatings = None, None, {}
        self.hands = self.idle_at_ms = 0

    def events_of(self, record):
        """The table's own events that the record must hold."""
        self.record, self.now_ms, self.events = record, record["time_ms"], []
        cause = next(name for name in ("command", "offer", "act") if name in record)
        kind = kind_of(record[cause], "request_id", "table_id", "id", "player")
        getattr(self, f"on_{kind}")(record[cause][kind])
        if self.hand is None:
            waits = self.seatings and len(self.ready()) < self.players_min
            idle_at_ms = self.idle_at_ms or self.after("idle_wait_ms")
            self.idle_at_ms = idle_at_ms if waits else 0
        return self.events

    def add(self, kind, **fields):
        kept = {name: v for name, v in fields.items() if v is not False and v not in ("", [])}
        self.events.append({kind: deepcopy(kept)})

    def after(self, wait):
        return self.now_ms + self.info["pace"][wait]

    def by_chair(self):
        return sorted(self.seatings.values(), key=lambda seating: seating["chair"])

    def ready(self):
        return [s for s in self.by_chair() if s["stack"] >= self.least and "sitting_out" not in s]

    def seat_in_play(self, player_id):
        hand = self.hand
        if hand and hand.step != "settled" and player_id in hand.players:
            seat = hand.players.index(player_id)
            return None if seat in hand.gone else seat
        return None

    def on_buy_in(self, buy_in):
        offer = self.record["offer"]
        if self.info is None:
            self.info, settings = buy_in["table"], buy_in["table"]["settings"]
            self.players_min = {"rummy": 2, "thirty": 3, "trail": 1}[self.info["game"]]
            self.least = settings.get("points_cap", 0) * settings.get("ante", 0)
            self.add("opened", **self.info)
        assert self.least <= buy_in["chips"] <= self.info["stack_max"]
        chair = next(n for n in count() if n not in [s["chair"] for s in self.by_chair()])
        seating = {"id": offer["id"], "player": offer["player"], "chair": chair}
        seating |= {"stack": buy_in["chips"], "top_up_by_ms": 0}
        self.seatings[offer["player"]["id"]], self.idle_at_ms = seating, 0
        self.add("seated", **seating)

    def on_top_up(self, top_up):
        offer = self.record["offer"]
        player_id = offer["player"]["id"]
        seating_id = self.seatings[player_id]["id"]
        self.add(
            "topped_up", offer_id=offer["id"], seating_id=seating_id, player_id=player_id, **top_up
        )
        self.add_chips(player_id, top_up["chips"])

    def add_chips(self, player_id, chips):
        seating = self.seatings[player_id]
        seating["stack"] += chips
        by_ms = seating["top_up_by_ms"] or self.after("top_up_wait_ms")
        seating["top_up_by_ms"] = by_ms if seating["stack"] < self.least else 0

    def stand_up(self, player_id, reason, held=0):
        if (seat := self.seat_in_play(player_id)) is not None:
            self.hand.gone[seat] = held
        seating = self.seatings.pop(player_id)
        paid = {"paid_out": seating["stack"] - held, "held": held}
        reason = f"LEAVE_REASON_{reason}"
        self.add("left", seating_id=seating["id"], player_id=player_id, reason=reason, **paid)

    def on_open_hand(self, act):
        seats, self.hands, self.idle_at_ms = self.ready(), self.hands + 1, 0
        assert len(seats) >= self.players_min
        self.add(
            "hand_opened",
            **{name: value for name, value in act.items() if name != "seed"},
            number=self.hands,
            table=self.info,
            seats=seats,
            waiting=[seating for seating in self.by_chair() if seating not in seats],
            commitment=self.record["events"][0]["hand_opened"]["commitment"],
        )
        opened = self.events[0]["hand_opened"]
        self.hand = SpecifiedHand(opened, act["seed"], self.after("entropy_wait_ms"))

    def on_commit_entropy(self, entropy, event="entropy_committed"):
        hand, seat = self.hand, self.seat_in_play(self.record["actor"])
        hand.answers[seat] = entropy.get("value", "")
        self.add(event, seat=seat, value=hand.answers[seat])
        awaited = hand.players if hand.step == "commit" else list(filter(None, hand.commitments))
        if len(hand.answers) == len(awaited):
            self.end_step()

    def on_reveal_entropy(self, entropy):
        self.on_commit_entropy(entropy, "entropy_revealed")

    def on_close_entropy(self, _):
        assert self.now_ms >= self.hand.deadline_ms
        self.end_step()

    def end_step(self):
        hand = self.hand
        answers = [hand.answers.get(seat, "") for seat in range(len(hand.players))]
        if hand.step == "commit":
            hand.step, hand.commitments, hand.answers = "reveal", answers, {}
            hand.deadline_ms = self.after("entropy_wait_ms")
            self.add("commitments_shown", commitments=answers)
            if any(answers):
                return
        hand.step = "play"
        self.add("dealt", entropies=answers)
        self.ask_game()

    def on_move(self, move):
        hand, kind = self.hand, kind_of(move["command"])
        number = hand.opened["number"]
        if NEEDS_NO_PROMPT[self.info["game"]](kind):
            assert move["prompt_id"].partition(".")[0] == str(number)
        else:
            assert move["prompt_id"] == f"{number}.{hand.prompt}"
        self.ask_game()

    def on_use_item(self, use):
        offer = self.record["offer"]
        self.add(
            "item_used", offer_id=offer["id"], player_id=offer["player"]["id"], item=use["item"]
        )
        self.on_move(use["move"])

    def on_time_out(self, _):
        self.ask_game()

    def on_leave(self, leave):
        if (seat := self.seat_in_play(self.record["actor"])) is None:
            self.stand_up(self.record["actor"], "ASKED")
            return
        self.hand.leaving.add(seat)
        self.add("leave_asked", seat=seat, **leave)
        if not leave.get("after_hand") and self.hand.step == "play":
            self.ask_game()

    def ask_game(self):
        for event in self.record["events"]:
            if "game" in event:
                self.follow_game(event["game"])
        if settled := [event["settled"] for event in self.record["events"] if "settled" in event]:
            self.settle(settled[0]["seats"], settled[0]["rake"], self.hand.not_staying)
            return
        for seat, points in sorted(self.hand.dropped.items()):
            self.release(seat, stays=False, held=points * self.info["settings"]["ante"])

    def follow_game(self, event):
        hand, game, kind = self.hand, self.info["game"], kind_of(event)
        body = event[kind]
        hand.prompt += kind in RAISES_PROMPT[game]
        if game == "rummy":
            hand.turns += kind == "turn_started"
            offset = {"turn_started": -1, "drew": 0, "showdown_started": 1}.get(kind)
            hand.prompt = hand.prompt if offset is None else 2 * hand.turns + offset
            if kind == "dropped":
                hand.dropped[body["seat"]] = body["points"]
                hand.not_staying.add(body["seat"])
        elif kind == "ended" and game == "thirty":
            hand.not_staying = {n for n, seat in enumerate(body["seats"]) if "forfeited" in seat}
        elif kind == "ended" and body["ending"] != "ENDING_RESTARTED":
            hand.not_staying = {0}
        elif kind == "paused" and "by_outage" in body:
            assert body["played_ms"] == max(hand.marked_ms - hand.touched_ms, 0)
        hand.touched_ms = event.get("at_ms", 0)

    def release(self, seat, *, stays, held=0):
        hand = self.hand
        keeps = (stays or "keeps_chairs" in hand.opened) and seat not in hand.leaving
        if not keeps and seat not in hand.gone:
            self.stand_up(hand.players[seat], "ASKED" if seat in hand.leaving else "RELEASED", held)

    def settle(self, outcomes, rake, not_staying=(), **void):
        hand, seats = self.hand, []
        assert rake + sum(outcome["chips"] for outcome in outcomes) == 0
        for seat, (seating, outcome) in enumerate(zip(hand.opened["seats"], outcomes, strict=True)):
            returned = hand.gone[seat] + outcome["chips"] if seat in hand.gone else 0
            own = {"seating_id": seating["id"], "player": seating["player"], "returned": returned}
            seats.append(outcome | own)
            if seat not in hand.gone:
                self.add_chips(hand.players[seat], outcome["chips"])
        hand.step = "settled"
        self.add("settled", hand_id=hand.opened["hand_id"], seats=seats, rake=rake, **void)
        for seat in range(len(seats)):
            self.release(seat, stays=seat not in not_staying)

    def on_void_hand(self, act):
        nothing = [{"chips": 0, "score": 0, "place": 0}] * len(self.hand.players)
        self.settle(nothing, 0, voided=True, void_reason=act.get("reason", ""))

    def on_seal_hand(self, act):
        hand, head_hash, self.hand = self.hand, self.record["previous_hash"], None
        self.add(
            "sealed", hand_id=hand.opened["hand_id"], head_hash=head_hash, seed=hand.seed, **act
        )

    def on_mark_time(self, _):
        self.hand.marked_ms = self.now_ms
        self.add("time_marked")

    def on_resume(self, _):
        self.add("resumed")
        self.idle_at_ms = 0
        for seating in self.by_chair():
            seating["top_up_by_ms"] = seating["top_up_by_ms"] and self.after("top_up_wait_ms")
            if "sitting_out" in seating:
                seating["sitting_out"]["until_ms"] = self.now_ms + SIT_OUT_MS
        if self.hand:
            self.hand.deadline_ms = self.after("entropy_wait_ms")
            if self.hand.step == "play":
                self.ask_game()

    def on_sit_out(self, act):
        sitting_out = {"absence": act["absence"], "until_ms": self.now_ms + SIT_OUT_MS}
        self.seatings[act["player_id"]]["sitting_out"] = sitting_out
        self.add("sat_out", **act)

    def on_sit_in(self, act):
        del self.seatings[act["player_id"]]["sitting_out"]
        self.add("sat_in", **act)

    def on_sweep(self, _):
        idle_at_ms = self.idle_at_ms
        for seating in self.by_chair():
            deadlines = {
                "SHORT_STACK": seating["top_up_by_ms"],
                "ABSENT": seating.get("sitting_out", {}).get("until_ms", 0),
                "IDLE": idle_at_ms,
            }
            if overdue := [why for why, at_ms in deadlines.items() if 0 < at_ms <= self.now_ms]:
                self.stand_up(seating["player"]["id"], overdue[0])

    def on_regroup(self, _):
        for seating in self.by_chair():
            reason = "ABSENT" if "sitting_out" in seating else "REGROUPED"
            self.stand_up(seating["player"]["id"], reason)

    def on_vacate(self, _, reason="RESTORED"):
        for seating in self.by_chair():
            self.stand_up(seating["player"]["id"], reason)

    def on_close(self, act):
        if self.hand and self.hand.step != "settled":
            self.on_void_hand(act)
        self.on_vacate(act, "TABLE_CLOSED")
        self.add("closed", **act)
