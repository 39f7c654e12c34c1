"""The stored tree, which keeps few of its hashes."""

from random import Random

import pytest

from cardhall.publiclog.leaves import HandLeaf
from cardhall.publiclog.proofs import consistency_nodes, inclusion_nodes
from cardhall.publiclog.tree import root_of
from cardhall.refusals import Refused
from cardhall.runtime.db.migrations import migrate, open_database
from cardhall.runtime.world import World
from cardhall.table.public_log import tree_store
from cardhall.table.schema import SCHEMA
from cardhall.table.storage.log_identity import begin_log


async def test_proofs_are_right_for_any_earlier_head_with_two_hashes_a_tile(tmp_path, database_url):
    db = await open_database("table", tmp_path, database_url, World())
    random, leaves, heads = Random(1), [], []
    try:
        await migrate(db, SCHEMA)
        async with db.transaction() as tx:
            await begin_log(tx, "log_1")
            head = await tree_store.read_head(tx)
            for count in (1, 14, 1, 3, 40, 5, 16, 48, 3):
                new = [HandLeaf(f"h_{len(leaves) + n}", random.randbytes(32)) for n in range(count)]
                leaves += [leaf.encode() for leaf in new]
                heads.append(head := await tree_store.append_leaves(tx, head, new))
        for head in heads:
            size = head.checkpoint.size
            assert head.checkpoint.root == root_of(leaves[:size])
            for at in random.sample(range(size), min(size, 5)):
                nodes = [*inclusion_nodes(at, size), *consistency_nodes(at + 1, size)]
                expected = [root_of(leaves[node.start : node.stop]) for node in nodes]
                assert await tree_store.node_hashes(db, head, nodes) == expected
        # Eight full tiles, and three leaves beyond them.
        assert await db.fetch_value("SELECT count(*) FROM public_log_hashes") == 15 + 4
    finally:
        await db.close()


@pytest.mark.parametrize("damaged", [3, 17])
async def test_a_damaged_leaf_gives_its_neighbour_no_wrong_proof(tmp_path, damaged):
    db = await open_database("table", tmp_path, "", World())
    try:
        await migrate(db, SCHEMA)
        async with db.transaction() as tx:
            await begin_log(tx, "log_1")
            leaves = [HandLeaf(f"h_{number}", bytes(32)) for number in range(20)]
            head = await tree_store.append_leaves(tx, await tree_store.read_head(tx), leaves)
            await tx.execute("DROP TRIGGER public_log_leaves_no_update")
            sql = "UPDATE public_log_leaves SET leaf = $2 WHERE position = $1"
            await tx.execute(sql, damaged, b"other")
        with pytest.raises(Refused, match="The public log is damaged"):
            await tree_store.node_hashes(db, head, inclusion_nodes(damaged - 1, 20))
    finally:
        await db.close()
