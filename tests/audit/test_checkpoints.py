"""`audit checkpoint`, `verify --checkpoint` and hands' proofs, as an auditor runs them."""

import asyncio
import json
from asyncio.subprocess import PIPE
from base64 import b64decode

import pytest

from cardhall.audit.checkpoints.period import period_checkpoints
from cardhall.client import connect
from cardhall.publiclog.checkpoints import parse_note
from cardhall.publiclog.leaves import HandLeaf, parse_leaf
from cardhall.publiclog.tree import root_of
from cardhall.stack.local import local_stack
from cardhall.stack.offline_source import open_offline_source
from cardhall.table.keyring import read_keys
from tests.audit.forger import parsed
from tests.audit.history_forger import write_public_log
from tests.audit.sample_data import unguarded
from tests.support.commands import CARDHALL
from tests.support.waiting import until


@pytest.fixture
def save(cardhall, tmp_path):
    """Keeps what a command prints in a file."""

    def save(name, *arguments):
        ran = cardhall(*arguments)
        assert ran.code == 0, ran.err
        (tmp_path / name).write_bytes(ran.out.encode())
        return tmp_path / name

    return save


@pytest.fixture
def verify(cardhall, grown):
    def verify(*arguments, data=grown.data, checkpoint=grown.checkpoint_file):
        return cardhall("audit", "verify", "--data", data, "--checkpoint", checkpoint, *arguments)

    return verify


@pytest.fixture
def restore(cardhall, tmp_path):
    def restore(data, *options, name="restored"):
        backup, restored = tmp_path / f"{name}-backup", tmp_path / name
        keys = ["--keys", data / "secrets", "--no-carry-over"]
        for ran in (
            cardhall("backup", "--data", data, "--out", backup),
            cardhall("restore", backup, "--data", restored, *keys, *options),
        ):
            assert ran.code == 0, ran.err
        return restored

    return restore


def test_a_stopped_folders_checkpoint_covers_every_sealed_hand(cardhall, data, sample):
    note = cardhall("audit", "checkpoint", "--data", data).out
    lines = cardhall("audit", "checkpoint", "--data", data, "--leaves").out.splitlines()
    leaves = [b64decode(line) for line in lines]
    assert parse_note(note)[1:] == (len(leaves), root_of(leaves))
    hands = {leaf for leaf in map(parse_leaf, leaves) if isinstance(leaf, HandLeaf)}
    assert hands >= {HandLeaf.of(hand.hand_id, hand.records[-1]) for hand in sample.hands.values()}
    both = cardhall("audit", "checkpoint", "--data", data, "--leaves", "--json").json
    assert (both["note"], both["size"], both["leaves"]) == (note, len(leaves), lines)


def test_later_data_extends_a_checkpoint_and_earlier_data_does_not(verify, grown, save):
    ran = verify("--json")
    found = ran.json["checkpoint"]
    assert (ran.code, found["extended"], found["restores"]) == (0, True, [])
    assert (found["hands"], found["transfers"]) == (7, grown.covered_transfers)
    assert found["hands"] + found["later_hands"] == ran.json["hands"] > 7
    later = save("later.txt", "audit", "checkpoint", "--data", grown.data)
    ran = verify(data=grown.earlier, checkpoint=later)
    assert ran.code == 1
    assert "the public log has shrunk" in ran.out


@pytest.mark.parametrize(
    "saved",
    [
        lambda note: note.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda note: note.replace("\n", " \r\n").encode("utf-16"),
        lambda note: note.strip().encode("cp1252"),
        lambda note: note.encode().decode("cp437").encode("utf-16"),  # PowerShell's `>`
        lambda note: json.dumps({"note": note}, indent=2).encode(),
    ],
)
def test_a_checkpoint_saved_in_another_way_gives_the_same_result(verify, grown, tmp_path, saved):
    (tmp_path / "saved").write_bytes(saved(grown.checkpoint_file.read_text("utf-8")))
    ran = verify("--game", "trail", "--json", checkpoint=tmp_path / "saved")
    assert (ran.code, ran.json["checkpoint"]["hands"]) == (0, 7)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda note: "", "is empty"),
        (lambda note: note[:30], "is no checkpoint"),
        (lambda note: note.partition("\n\n")[0], "signature lines"),
        (lambda note: note + note, "is no checkpoint"),
        (lambda note: "{}", "is JSON, but no checkpoint"),
        (lambda note: "line\n" * 2_000, "over 1,000 lines"),
    ],
)
def test_a_file_that_is_no_checkpoint_gets_one_line(verify, grown, tmp_path, edit, cause):
    (tmp_path / "saved").write_bytes(edit(grown.checkpoint_file.read_text("utf-8")).encode())
    ran = verify(checkpoint=tmp_path / "saved")
    assert (ran.code, ran.out, ran.err.count("\n")) == (2, "", 1)
    assert cause in ran.err


def test_an_edited_checkpoint_or_leaves_are_blamed_and_not_the_data(verify, grown, tmp_path):
    edited, size = tmp_path / "edited", grown.checkpoint.size
    edited.write_bytes(grown.checkpoint_file.read_bytes().replace(b"\n%d\n" % size, b"\n1\n"))
    assert "The checkpoint is rejected" in verify(checkpoint=edited).out
    (failure,) = verify("--json", checkpoint=edited).json["failures"]
    assert (failure["file"], "signature is false" in failure["problem"]) == (str(edited), True)
    edited.write_text("\n".join(sorted(grown.leaves_file.read_text().split())))
    ran = verify("--leaves", edited)
    assert (ran.code, "does not begin with the checkpoint's" in ran.err) == (2, True)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM public_log_leaves WHERE position = 2",
        "UPDATE public_log_leaves SET leaf = x'00' WHERE position = 2",
        "UPDATE public_log_head SET note = ''",
        "UPDATE public_log_head SET note = 'text'",
        "UPDATE schemas SET version = 2 WHERE name = 'table'",
    ],
)
def test_a_damaged_public_log_fails(verify, grown, tmp_path, damage):
    with unguarded(data := grown.copy_to(tmp_path), "table") as db:
        db.execute(damage)
    ran = verify("--json", data=data)
    assert (ran.code, ran.json["checkpoint"]["extended"]) == (1, False)


def test_a_restore_is_reported_and_fails_only_a_checkpoint_that_it_undid(
    cardhall, verify, grown, save, restore
):
    later = save("later.txt", "audit", "checkpoint", "--data", grown.data)
    leaves = save("leaves.txt", "audit", "checkpoint", "--data", grown.data, "--leaves")
    restored, size = restore(grown.earlier), grown.checkpoint.size
    ran = verify(data=restored)
    assert ran.code == 0, ran.out
    assert f"A restore forked the history: it went back to {size} leaves" in ran.out
    ran = verify("--leaves", leaves, data=restored, checkpoint=later)
    assert ran.code == 1
    assert f"it went back to {size} leaves, and so undid the last" in ran.out
    assert "the checkpoint covers this hand, and it is gone" in ran.out

    between = save("between.txt", "audit", "checkpoint", "--data", restored)
    again = restore(restored, name="again")
    for checkpoint in (grown.checkpoint_file, between):
        ran = verify("--json", data=again, checkpoint=checkpoint)
        assert (ran.code, len(ran.json["checkpoint"]["restores"])) == (0, 2)
    assert "the checkpoint is of the log" in verify(checkpoint=between).out


def test_checkpoints_work_on_postgres(cardhall, grown, save, restore, postgres):
    source = ["--database-url", postgres.new_database()]
    secrets = restore(grown.data, *source) / "secrets"
    own = save("own.txt", "audit", "checkpoint", *source, "--secrets", secrets)
    for checkpoint in (grown.checkpoint_file, own):
        ran = cardhall("audit", "verify", *source, "--checkpoint", checkpoint, "--json")
        assert (ran.code, ran.json["checkpoint"]["extended"]) == (0, True)


@pytest.mark.processes
async def test_a_running_stack_is_checked_by_folder_and_through_a_gateway(
    cardhall, grown, save, tmp_path
):
    async def run(*arguments):
        return await asyncio.to_thread(cardhall, *arguments)

    data, kept = grown.copy_to(tmp_path), tmp_path / "kept.txt"
    async with local_stack(data, embedded=True) as stack, connect(stack.gateway) as client:
        remote = ["--gateway", stack.gateway]
        token = (await run("token", "auditor", "--name", "Asha", "--data", data)).out
        for source in (remote, ["--data", data]):
            saved = await asyncio.to_thread(save, "saved.txt", "audit", "checkpoint", *source)
            ran = await run("audit", "verify", *source, "--token", token, "--checkpoint", saved)
            assert (ran.code, "The data extends" in ran.out) == (0, True)

        async def watched():
            return (
                await run("audit", "watch", *remote, "--checkpoint", kept, "--once", "--json")
            ).json

        async def has_grown():
            return (await watched())["size"] > first["size"]

        first = await watched()
        await client.sign_in("Gita")
        await (await client.sit(room="trail-arcade")).leave()
        await until(has_grown, every_s=0.3)
        assert parse_note(kept.read_text("utf-8")).size > first["size"]


def test_exported_hands_come_with_proofs_and_are_the_same_files(cardhall, grown, save, tmp_path):
    keys = save("keys.txt", "keys", "--data", grown.data)
    plain, proved = tmp_path / "plain", tmp_path / "proved"
    cardhall("audit", "export", "--data", grown.data, "--out", plain)
    written = cardhall(
        "audit", "export", "--data", grown.data, "--out", proved, "--proofs", "--json"
    )
    assert written.json["proofs"] == written.json["hands"] == len(list(plain.iterdir()))
    assert all(path.read_bytes() == (proved / path.name).read_bytes() for path in plain.iterdir())
    for named in ([proved], proved.iterdir()):
        ran = cardhall("audit", "verify", *named, "--key", keys, "--json")
        assert (ran.code, ran.json["proofs"]) == (0, written.json["hands"])

    one, other, third, *_ = sorted(proved.glob("*.tlog-proof"))
    one.write_bytes(other.read_bytes())
    third.write_bytes(third.read_bytes()[:100])
    ran = cardhall("audit", "verify", proved, "--key", keys)
    assert ran.code == 2
    assert f"{one}, hand {one.stem}: the hand's inclusion proof is false" in ran.out
    assert f"{third} is no inclusion proof, or is cut off" in ran.err


def test_files_are_held_to_a_checkpoint_by_their_proofs(cardhall, grown, save, tmp_path):
    keys, out = save("keys.txt", "keys", "--data", grown.data), tmp_path / "out"
    export = ["audit", "export", "--data", grown.data, "--out", out]
    saved = ["--checkpoint", grown.checkpoint_file]
    assert cardhall(*export, *saved, "--json").json["proofs"] == 7
    report = cardhall("audit", "verify", out, "--key", keys, *saved, "--json").json
    assert (report["verified"], report["failure_count"]) == (7, report["hands"] - 7)
    assert "has no inclusion proof" in report["failures"][0]["problem"]
    cardhall(*export, "--proofs")
    ran = cardhall("audit", "verify", out, "--key", keys, *saved)
    assert (ran.code, "is for another checkpoint" in ran.out) == (1, True)


async def test_a_periods_hands_lie_between_its_checkpoints(grown, sample):
    hands = list(sample.hands.values())
    since_ms, until_ms = (parsed(hands[at])[-1].time_ms for at in (2, 5))
    async with open_offline_source(grown.data) as source:
        start, end, note = await period_checkpoints(source, since_ms, until_ms)
        whole = await period_checkpoints(source, 0, 0)
    between = grown.leaves[start.checkpoint.size : end.checkpoint.size]
    ids = [leaf.hand_id for leaf in between if isinstance(leaf, HandLeaf)]
    assert ids == [hand.hand_id for hand in hands[2:5]]
    for _, size, root in (start.checkpoint, end.checkpoint):
        assert root == root_of(leaf.encode() for leaf in grown.leaves[:size])
    assert (whole.start.checkpoint.size, whole.end.checkpoint) == (0, parse_note(note))


def test_watch_follows_growth_and_a_restore_that_undid_nothing(cardhall, grown, restore, tmp_path):
    kept, restored = tmp_path / "kept.txt", restore(grown.data)
    notes = [cardhall("audit", "checkpoint", "--data", d).out for d in (grown.data, restored)]
    watch = ["audit", "watch", "--once", "--checkpoint", kept, "--data"]
    assert cardhall(*watch, grown.earlier).code == 0
    assert kept.read_bytes() == grown.checkpoint_file.read_bytes()
    for data, note in zip((grown.data, restored), notes, strict=True):
        ran = cardhall(*watch, data)
        assert (ran.code, kept.read_text("utf-8")) == (0, note)
    assert "A restore forked the history" in ran.out


@pytest.mark.parametrize("fork", ["same size", "longer", "shorter", "restore", "another log"])
def test_watch_fails_on_a_fork_and_keeps_both_notes(cardhall, grown, save, restore, tmp_path, fork):
    kept = save("kept.txt", "audit", "checkpoint", "--data", grown.data)
    before, leaves = kept.read_bytes(), [leaf.encode() for leaf in grown.leaves]
    if fork == "restore":
        data = restore(grown.earlier)
        served = cardhall("audit", "checkpoint", "--data", data).out
    else:
        data, key = grown.copy_to(tmp_path), read_keys(grown.data / "secrets")[-1]
        forged = {"same size": leaves[::-1], "longer": leaves[1:] * 2, "shorter": leaves[:-1]}
        origin = grown.checkpoint.origin if fork in forged else "cardhall/log_other"
        served = write_public_log(data, origin, forged.get(fork, leaves), key)
    ran = cardhall("audit", "watch", "--once", "--json", "--checkpoint", kept, "--data", data)
    assert (ran.code, ran.json["consistent"]) == (1, False)
    assert ran.err.startswith("FAILED FORK")
    (evidence,) = tmp_path.glob("kept.txt.fork-*")
    assert kept.read_bytes() == (evidence / "kept.txt").read_bytes() == before
    assert (evidence / "served.txt").read_text("utf-8") == served


def test_watch_rejects_a_checkpoint_that_no_pinned_key_signed(cardhall, grown, tmp_path):
    kept = tmp_path / "kept.txt"
    ran = cardhall("audit", "watch", "--checkpoint", kept, "--data", grown.data, "--key", "ab" * 32)
    assert (ran.code, kept.exists()) == (1, False)
    assert "none of the trusted keys" in ran.err


@pytest.mark.processes
async def test_a_running_watch_stops_at_a_fork(grown, tmp_path):
    data, kept = grown.copy_to(tmp_path), tmp_path / "kept.txt"
    async with local_stack(data, embedded=True) as stack, asyncio.timeout(60):
        options = ["--gateway", stack.gateway, "--checkpoint", kept, "--every", "0.1"]
        watch = await asyncio.create_subprocess_exec(
            *CARDHALL, "audit", "watch", *options, stdout=PIPE, stderr=PIPE
        )
        try:
            assert b" leaves, by key " in await watch.stdout.readline()
            leaves = [leaf.encode() for leaf in reversed(grown.leaves)] * 2
            write_public_log(data, grown.checkpoint.origin, leaves, read_keys(data / "secrets")[-1])
            _, errors = await watch.communicate()
        finally:
            if watch.returncode is None:
                watch.kill()
    assert (watch.returncode, b"FAILED FORK" in errors) == (1, True)
