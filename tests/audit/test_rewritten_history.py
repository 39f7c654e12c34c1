"""An earlier checkpoint catches each change to what it covered, though the forger has the key."""

import shutil
from itertools import cycle
from random import Random

import pytest

from cardhall.audit.checkpoints.extension import check_extension
from cardhall.audit.checkpoints.saved_files import SavedCheckpoint
from cardhall.publiclog.checkpoints import parse_note
from cardhall.publiclog.tree import root_of
from cardhall.sim.virtual import VirtualWorld, run_virtually
from cardhall.stack.offline_source import open_offline_source
from cardhall.table.keyring import read_keys
from tests.audit.history_forger import CHANGES, Forgery, signed


def failures_of(data, *notes, leaves=None):
    """Those against each note."""

    async def check():
        found = [[] for _ in notes]
        async with open_offline_source(data, world=VirtualWorld(0)) as source:
            for note, failures in zip(notes, found, strict=True):
                saved = SavedCheckpoint(data, note, parse_note(note))
                result = await check_extension(source, saved, failures.append, leaves=leaves)
                assert result.extended == (not failures)
        return ["\n".join(map(str, failures)) for failures in found]

    return run_virtually(check())


@pytest.fixture
def key(grown):
    return read_keys(grown.data / "secrets")[-1]


@pytest.mark.slow
def test_500_forgeries_are_caught(grown, key, tmp_path):
    random, note = Random(1), grown.checkpoint_file.read_text("utf-8")
    changes, tried, consistent = cycle(CHANGES), set(), 0
    while len(tried) < 500:
        forgery, change = Forgery(grown, key, random), next(changes)
        change(forgery)
        if not forgery.mend(signing=random.random() < 0.8):
            continue
        cover = random.choice(["kept", "kept", "rebuilt", "rebuilt", "restore", "false restore"])
        way = hash(
            (cover, str(forgery.bodies), *(t.SerializeToString() for t in forgery.transfers))
        )
        if way in tried:
            continue
        tried.add(way)
        for name in ("table.sqlite3", "wallet.sqlite3"):
            shutil.copy(grown.data / name, tmp_path)
        forgery.write(tmp_path)
        own = []
        if cover != "kept":
            named = grown.checkpoint if "restore" in cover else None
            if cover == "restore":
                named = named._replace(root=root_of(forgery.leaves()[: named.size]))
            own = [forgery.rebuild_public_log(tmp_path, as_restore_to=named)]
        caught, *against_own = failures_of(tmp_path, note, *own[: len(tried) % 5 == 0])
        assert caught, f"{change.__name__}, with the leaves {cover}, passed"
        consistent += against_own == [""]
    assert consistent > 10, "the forger's logs should pass against their own checkpoints"


def test_honest_growth_extends_the_checkpoint_of_every_size(grown, key):
    leaves = [leaf.encode() for leaf in grown.leaves]
    assert len(leaves) > grown.checkpoint.size
    sizes = [*range(0, len(leaves), 4), grown.checkpoint.size, len(leaves)]
    earlier = [grown.checkpoint._replace(size=size, root=root_of(leaves[:size])) for size in sizes]
    assert not any(failures_of(grown.data, *(signed(each, key) for each in earlier)))


def test_the_forgers_tools_alone_trip_nothing(grown, key, tmp_path):
    data, forgery = grown.copy_to(tmp_path), Forgery(grown, key, Random(1))
    for table_id in grown.logs:
        forgery.log(table_id)
    del forgery.transfers[grown.covered_transfers :]  # only what the checkpoint does not cover
    assert forgery.mend()
    forgery.write(data)
    forgery.rebuild_public_log(data)
    assert failures_of(data, grown.checkpoint_file.read_text("utf-8")) == [""]


@pytest.mark.parametrize("rebuilt", [False, True])
@pytest.mark.parametrize(
    ("change", "named"),
    [
        (Forgery.remove_a_hand, "covers this hand, and it is gone"),
        (Forgery.add_a_hand, "lacks this hand, but covers later records"),
        (Forgery.end_a_hand_otherwise, "this hand, or its table's log, has changed"),
        (Forgery.remove_records_after_a_hand, "log up to this record, and it is gone"),
        (Forgery.remove_a_transfer, "the ledger has changed since the checkpoint, first at"),
        (Forgery.cut_the_ledger_short, "transfers, and the ledger ends at"),
    ],
)
def test_the_change_is_named(grown, key, tmp_path, change, named, rebuilt):
    data, forgery = grown.copy_to(tmp_path), Forgery(grown, key, Random(2))
    change(forgery)
    assert forgery.mend()
    forgery.write(data)
    if rebuilt:
        forgery.rebuild_public_log(data)
    note, leaves = grown.checkpoint_file.read_text("utf-8"), grown.leaves_file if rebuilt else None
    (failures,) = failures_of(data, note, leaves=leaves)
    assert named in failures
    assert ("the public log was rewritten" in failures) == rebuilt


def test_a_table_deleted_with_its_transfers_fails_only_against_a_checkpoint(
    cardhall, grown, key, tmp_path
):
    data, forgery = grown.copy_to(tmp_path), Forgery(grown, key, Random(1))
    hand_id, table_id = grown.covered_hands[0]
    forgery.remove_a_table(table_id)
    forgery.mend()
    forgery.write(data)
    verify = ["audit", "verify", "--data", data]
    assert cardhall(*verify).code == 0
    verify += ["--checkpoint", grown.checkpoint_file]
    ran = cardhall(*verify)
    assert ran.code == 1
    assert f"FAILED hand {hand_id}: the checkpoint covers this hand, and it is gone" in ran.out
    assert "the ledger has changed" in ran.out

    forgery.rebuild_public_log(data)
    ran = cardhall(*verify)
    assert ran.code == 1
    assert "the public log was rewritten" in ran.out
    assert "give --leaves" in ran.out
    named = cardhall(*verify, "--leaves", grown.leaves_file, "--json").json
    assert named["checkpoint"]["extended"] is False
    assert hand_id in [failure["hand_id"] for failure in named["failures"]]
