"""The public log on the gateway's HTTP port, as a browser reads it without a token."""

from base64 import b64decode

from cardhall.api.table.v1.public_log_pb2 import GetCheckpointRequest
from cardhall.api.table.v1.public_log_rpc import PublicLogClient
from cardhall.publiclog.checkpoints import parse_note
from cardhall.publiclog.leaves import HandLeaf, parse_leaf
from cardhall.publiclog.proofs import verify_consistency, verify_inclusion
from cardhall.publiclog.tree import root_of

REFUSED = {
    "checkpoint?size=1": 400,
    "inclusion": 400,
    "inclusion?hand_id=": 404,
    "inclusion?hand_id=h_none": 404,
    "inclusion?hand_id=%ff%00": 400,
    "inclusion?hand_id=h_none&index=0": 400,
    "inclusion?index=-1": 400,
    "inclusion?index=1&tree_size=1": 404,
    "inclusion?index=0&tree_size=9223372036854775807": 404,
    "inclusion?index=9223372036854775808": 400,
    "consistency?old_size=2&new_size=1": 400,
    "consistency?old_size=1&old_size=2": 400,
    "consistency?old_size=1e3": 400,
    "consistency?old_size=99999": 404,
    "leaves?count=-1": 400,
    "leaves?count=2147483648": 400,
}


async def test_a_page_of_any_origin_reads_the_checkpoint_the_leaves_and_both_proofs(ports):
    async def get(path):
        reply = await ports.http.get(f"/log/{path}", headers={"origin": "https://witness.example"})
        assert reply.status_code == 200
        assert reply.headers.get_list("access-control-allow-origin") == ["https://witness.example"]
        return reply

    note = (await get("checkpoint")).text
    over_grpc_web = await PublicLogClient(ports.web).get_checkpoint(GetCheckpointRequest())
    assert over_grpc_web.checkpoint == note
    checkpoint = parse_note(note)
    leaves = list(map(b64decode, (await get("leaves")).json()["leaves"]))
    hand = next(leaf for leaf in map(parse_leaf, leaves) if isinstance(leaf, HandLeaf))
    proof = (await get(f"inclusion?hand_id={hand.hand_id}")).json()
    hashes = list(map(b64decode, proof["hashes"]))
    verify_inclusion(hand.encode(), int(proof["index"]), hashes, checkpoint)
    old = checkpoint._replace(size=3, root=root_of(leaves[:3]))
    proof = (await get("consistency?old_size=3")).json()
    verify_consistency(old, checkpoint, list(map(b64decode, proof["hashes"])))
    assert (await get("leaves?start=9223372036854775807")).json()["leaves"] == []


async def test_a_bad_query_is_refused(ports):
    statuses = {path: (await ports.http.get(f"/log/{path}")).status_code for path in REFUSED}
    assert statuses == REFUSED
