"""Go's sumdb/note and sumdb/tlog, as Debian packages them, judge what a gateway serves."""

import asyncio
import json
import os
import subprocess
from base64 import b64decode, b64encode
from pathlib import Path

import pytest

from cardhall.api.table.v1.public_log_pb2 import GetCheckpointRequest
from cardhall.api.table.v1.public_log_rpc import PublicLogClient
from cardhall.publiclog.checkpoints import parse_note, verifier_key

pytestmark = pytest.mark.processes

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def go_verifier(tmp_path_factory):
    """Says of each case whether Go accepts it. The build downloads nothing."""
    folder = tmp_path_factory.mktemp("go")
    environment = os.environ | {
        "GO111MODULE": "off",
        "GOPATH": f"{ROOT}/.tools/usr/share/gocode:/usr/share/gocode",
        "GOCACHE": str(folder / "cache"),
        "CGO_ENABLED": "0",
    }
    source = Path(__file__).with_name("go_verifier") / "main.go"
    subprocess.run(["go", "build", "-o", folder / "verifier", source], env=environment, check=True)

    def accepts(cases):
        text = "".join(map(json.dumps, cases))
        verdicts = subprocess.check_output(folder / "verifier", input=text, text=True).splitlines()
        return [verdict == "ok" for verdict in verdicts]

    return accepts


def flipped(encoded):
    *start, last = b64decode(encoded)
    return b64encode(bytes([*start, last ^ 1])).decode()


def with_altered_hashes(case):
    hashes = case["hashes"]
    for at, each in enumerate(hashes):
        yield case | {"hashes": [*hashes[:at], flipped(each), *hashes[at + 1 :]]}
        yield case | {"hashes": hashes[:at] + hashes[at + 1 :]}


async def test_go_accepts_the_checkpoints_and_proofs_and_rejects_altered_ones(
    ports, finished_play, go_verifier
):
    newest = await PublicLogClient(ports.grpc).get_checkpoint(GetCheckpointRequest())
    note, key = (await ports.http.get("/log/checkpoint")).text, newest.verifier_key
    assert len(finished_play.notes) >= 4

    true = [{"key": key, "checkpoint": note}]
    origin, size, root, _, signature_line, _ = note.split("\n")
    signature = signature_line.split()[-1]
    changes = [(origin, "cardhall/log_other"), (f"\n{size}\n", f"\n{size}0\n")]
    changes += [(root, flipped(root)), (signature, flipped(signature))]
    false = [{"key": key, "checkpoint": note.replace(*change)} for change in changes]
    false.append({"key": verifier_key(origin, bytes(range(32))), "checkpoint": note})

    for earlier in finished_play.notes:
        old_size = parse_note(earlier).size
        for index in range(old_size):
            reply = await ports.http.get(f"/log/inclusion?index={index}&tree_size={old_size}")
            true.append(case := reply.json() | {"key": key, "checkpoint": earlier})
            false += [case | {"leaf": flipped(case["leaf"])}, case | {"index": str(index + 1)}]
            false += with_altered_hashes(case)
        if old_size:
            reply = await ports.http.get(f"/log/consistency?old_size={old_size}")
            true.append(case := reply.json() | {"key": key, "old": earlier})
            false += with_altered_hashes(case)

    verdicts = await asyncio.to_thread(go_verifier, true + false)
    assert verdicts == [True] * len(true) + [False] * len(false)
