"""Reads a public log through its API, and holds it to the hands and the ledger."""

from hashlib import sha256

from cardhall.api.table.v1 import public_log_pb2 as pb
from cardhall.api.table.v1.log_pb2 import Record
from cardhall.api.wallet.v1.ledger_pb2 import ListTransfersRequest
from cardhall.audit.data_source import pages
from cardhall.publiclog.checkpoints import verify_note
from cardhall.publiclog.leaves import HandLeaf, LedgerLeaf, RecordsLeaf, parse_leaf
from cardhall.publiclog.proofs import verify_consistency
from cardhall.publiclog.transfer_chain import CHAIN_START, chain_hash
from cardhall.publiclog.tree import root_of


async def verified(source, note):
    return verify_note(note, [key.public_key for key in await source.keys()])[0]


async def read_log(source):
    """The newest checkpoint and its leaves, which must give its root."""
    note = (await source.public_log.get_checkpoint(pb.GetCheckpointRequest())).checkpoint
    checkpoint, leaves = await verified(source, note), []
    while len(leaves) < checkpoint.size:
        request = pb.ListLeavesRequest(start=len(leaves), count=checkpoint.size - len(leaves))
        leaves += (await source.public_log.list_leaves(request)).leaves
    assert root_of(leaves) == checkpoint.root
    return checkpoint, leaves


async def check_extends(source, old):
    request = pb.GetConsistencyProofRequest(old_size=old.size)
    proof = await source.public_log.get_consistency_proof(request)
    verify_consistency(old, await verified(source, proof.checkpoint), proof.hashes)


async def true_leaves(source):
    """By table, and under "ledger": the leaf that each record or transfer would have, in order."""
    found = {"ledger": []}
    async for part in source.logs():
        for body in part.records:
            record, hashed = Record.FromString(body), sha256(body).digest()
            seal = next((each.sealed for each in record.events if each.HasField("sealed")), None)
            other = RecordsLeaf(part.table_id, record.sequence, hashed)
            found.setdefault(part.table_id, []).append(
                HandLeaf(seal.hand_id, hashed) if seal else other
            )
    head = CHAIN_START
    async for page in pages(source.ledger.list_transfers, ListTransfersRequest(page_size=200)):
        for transfer in page.transfers:
            head = chain_hash(head, transfer)
            found["ledger"].append(LedgerLeaf(transfer.number, head))
    return found


async def covers_all(source):
    """Whether the log is complete. Fails if a leaf is false, repeated or out of order."""
    _, encoded = await read_log(source)
    leaves = [parse_leaf(leaf) for leaf in encoded]
    leaves = [leaf for leaf in leaves if isinstance(leaf, HandLeaf | RecordsLeaf | LedgerLeaf)]
    true = await true_leaves(source)
    logged, needed = set(leaves), set()
    assert logged <= set().union(*true.values())
    for chain in true.values():
        own = set(chain)
        assert [leaf for leaf in leaves if leaf in own] == [
            leaf for leaf in chain if leaf in logged
        ]
        needed |= {*chain[-1:], *(leaf for leaf in chain if isinstance(leaf, HandLeaf))}
    return needed <= logged
