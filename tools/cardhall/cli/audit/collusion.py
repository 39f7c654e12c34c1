"""`cardhall audit collusion`: pairs and groups of players, ranked by signs of collusion."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, NamedTuple

import typer

from cardhall.audit.collusion.counts import Counts, count_hands
from cardhall.audit.collusion.evidence import NET_FLOW, SHARED_TABLES, Signal
from cardhall.audit.collusion.ranking import Group, Pair, top_groups, top_pairs
from cardhall.audit.data_source import DataSource
from cardhall.audit.player_names import told_apart
from cardhall.characters import printable
from cardhall.cli.audit.filters import Filters
from cardhall.cli.common.options import JsonOption
from cardhall.cli.common.output import counted, print_json, progress
from cardhall.cli.common.source import SourceOptions

LIMIT_MAX = 10_000
_MEMBERS_SHOWN = 10
#: The text leaves out weaker signals, but for the net flow.
_SCORE_SHOWN_MIN = 0.5
_CAUTION = (
    "This is evidence, not a verdict: some pair always comes first, and friends, weak players\n"
    "and luck score too. See the hands with `cardhall audit replay HAND_ID`."
)


class _Findings(NamedTuple):
    counts: Counts
    pairs: list[Pair]
    groups: list[Group]
    nicknames: dict[str, str]


def collusion(
    where: SourceOptions,
    filters: Filters,
    limit: Annotated[
        int, typer.Option(min=1, max=LIMIT_MAX, help="How many pairs, and groups, to list.")
    ] = 15,
    as_json: JsonOption = False,
) -> None:
    """Rank pairs and groups of players by signs of collusion, with the hands to replay."""

    async def find(source: DataSource) -> _Findings:
        wanted = await filters.selection(source)
        # Players are compared with everybody else, so all hands are read whoever is asked about.
        counts = await count_hands(
            source,
            replace(wanted, player_ids=()),
            lambda hands: show(f"{counted(hands, 'hand')} read"),
        )
        pairs = top_pairs(counts, limit, wanted.player_ids)
        groups = top_groups(counts, limit, wanted.player_ids)
        listed = [*pairs, *(member for group in groups for member in group.members)]
        ids = (each for pair in listed for each in (pair.giver, pair.receiver))
        return _Findings(counts, pairs, groups, await source.nicknames(ids))

    with progress() as show:
        found = where.read(find)
    if as_json:
        print_json({**_as_json(found), "window": filters.window.to_json()})
    else:
        _print(found)


def _as_json(found: _Findings) -> dict[str, object]:
    counts = found.counts

    def player(player_id: str) -> dict[str, object]:
        nickname, counted = found.nicknames.get(player_id, ""), counts.players[player_id]
        return {
            "player_id": player_id,
            "nickname": nickname,
            "bot": counted.bot,
            "hands": counted.hands,
        }

    def evidence(each: Pair | Group) -> dict[str, object]:
        return {
            "receiver": player(each.receiver),
            "score": round(each.score, 2),
            "net_chips": each.net_chips,
            "signals": [
                one._asdict() | {"expected": round(one.expected, 2), "score": round(one.score, 2)}
                for one in each.signals
            ],
        }

    def pair(each: Pair) -> dict[str, object]:
        hands = {"hands": each.hands, "private_hands": each.private_hands}
        return {"giver": player(each.giver), **evidence(each), **hands}

    return {
        "hands": counts.hands,
        "players": len(counts.players),
        "left_out": dict(counts.left_out),
        "unreadable_hand_ids": counts.unreadable_ids,
        "pairs": [pair(each) for each in found.pairs],
        "groups": [
            evidence(each) | {"members": list(map(pair, each.members))} for each in found.groups
        ],
    }


def _print(found: _Findings) -> None:
    counts, nicknames = found.counts, told_apart(found.nicknames)
    names = {
        player_id: nicknames.get(player_id, player_id) + (" [house bot]" if player.bot else "")
        for player_id, player in counts.players.items()
    }
    lines = [
        f"Compared {counted(len(counts.players), 'player')} in {counted(counts.hands, 'hand')}."
    ]
    if left_out := [f"{n:,} {why.replace('_', ' ')}" for why, n in counts.left_out.items() if n]:
        lines.append(f"Hands left out: {', '.join(left_out)}.")
    if counts.unreadable_ids:
        lines.append(f"Run `cardhall audit verify {' '.join(counts.unreadable_ids)}`.")
    lines += ["", "Pairs" if found.pairs else "No pair fits."]
    for rank, pair in enumerate(found.pairs, 1):
        private = f", {pair.private_hands:,} private" if pair.private_hands else ""
        who = f"{names[pair.giver]} to {names[pair.receiver]}"
        lines.append(
            f"{rank:>3}. {who}: score {pair.score:.1f}, {counted(pair.hands, 'hand')}{private}"
        )
        lines += _signal_lines(pair.signals)
    lines += ["", "Groups" if found.groups else "No group stands out."]
    for rank, group in enumerate(found.groups, 1):
        lines += _group_lines(rank, group, names)
    if found.pairs or found.groups:
        lines += ["", *_CAUTION.splitlines()]
    print("\n".join(map(printable, lines)))


def _group_lines(rank: int, group: Group, names: Mapping[str, str]) -> list[str]:
    who = f"{counted(len(group.members), 'account')} to {names[group.receiver]}"
    lines = [f"{rank:>3}. {who}: score {group.score:.1f}, {counted(group.net_chips, 'chip')}"]
    lines += _signal_lines(group.signals)
    for member in group.members[:_MEMBERS_SHOWN]:
        hand_id = next(each.hand_ids[0] for each in member.signals if each.name == NET_FLOW)
        lost = f"{counted(member.net_chips, 'chip')} in {counted(member.hands, 'hand')}"
        lines.append(f"     from {names[member.giver]}: {lost}. Replay {hand_id}")
    if more := len(group.members[_MEMBERS_SHOWN:]):
        lines.append(f"     and {more:,} more, which --json lists")
    return lines


def _signal_lines(signals: Sequence[Signal]) -> list[str]:
    lines = []
    for each in signals:
        if each.name == NET_FLOW:
            seen = f"{each.observed:,} chips, {each.expected:,.0f} expected"
        elif each.score < _SCORE_SHOWN_MIN:
            continue
        else:
            out_of = "" if each.name == SHARED_TABLES else f" of {each.out_of:,}"
            seen = f"{each.observed:,}{out_of}, {each.expected:,.1f} expected"
        replay = f". Replay {' '.join(each.hand_ids)}" if each.hand_ids else ""
        lines.append(f"{each.score:>9.1f}  {each.name.replace('_', ' ')}: {seen}{replay}")
    return lines
