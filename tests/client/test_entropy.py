import pytest

from cardhall.api.table.v1 import play_pb2 as pb
from cardhall.api.table.v1.events_pb2 import Seating
from cardhall.client.entropy import EntropyKeeper
from cardhall.eventlog.fairness import entropy_commitment
from cardhall.sim.virtual import VirtualWorld

THEIRS = b"t" * 32


def asking(kind, *, hand_id="h_1", commitment=b"seed", shown=()):
    hand = pb.HandView(
        id=hand_id,
        seats=[Seating()] * 2,
        my_seat=1,
        commitment=commitment,
        entropy_commitments=shown,
    )
    return pb.Update(prompt=pb.Prompt(kind=kind), view=pb.TableView(hand=hand))


def commit(keeper, **hand):
    return keeper.answer(asking(pb.PROMPT_KIND_COMMIT_ENTROPY, **hand)).commit_entropy.value


def reveal(keeper, **hand):
    return keeper.answer(asking(pb.PROMPT_KIND_REVEAL_ENTROPY, **hand)).reveal_entropy.value


@pytest.fixture
def keeper():
    return EntropyKeeper(VirtualWorld(1), "p_1")


def test_the_secret_is_revealed_once_all_commitments_are_shown(keeper):
    mine = commit(keeper)
    assert entropy_commitment("h_1", "p_1", reveal(keeper, shown=[THEIRS, mine])) == mine


@pytest.mark.parametrize(
    "dishonest",
    [
        lambda mine: {"shown": []},
        lambda mine: {"shown": [mine]},
        lambda mine: {"shown": [mine, THEIRS]},
        lambda mine: {"shown": [THEIRS, b""]},
        lambda mine: {"shown": [THEIRS, mine], "commitment": b"another seed"},
        lambda mine: {"shown": [THEIRS, mine], "hand_id": "h_2"},
    ],
)
def test_a_table_that_could_still_choose_the_deck_is_told_nothing(keeper, dishonest):
    assert reveal(keeper, **dishonest(commit(keeper))) == b""


def test_a_device_that_did_not_commit_declines(keeper):
    assert reveal(keeper, shown=[THEIRS, b"m" * 32]) == b""


def test_each_prompt_is_answered_once_and_each_hand_has_its_own_secret(keeper):
    first = reveal(keeper, shown=[THEIRS, commit(keeper)])
    assert keeper.answer(asking(pb.PROMPT_KIND_COMMIT_ENTROPY)) is None
    assert keeper.answer(asking(pb.PROMPT_KIND_REVEAL_ENTROPY)) is None

    second = reveal(keeper, hand_id="h_2", shown=[THEIRS, commit(keeper, hand_id="h_2")])
    assert len(second) == 32
    assert second != first
