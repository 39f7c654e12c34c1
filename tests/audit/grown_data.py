"""The sample's data after more play, with a checkpoint that was saved before it."""

import asyncio
import shutil
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from cardhall.api.table.v1.log_pb2 import Record
from cardhall.api.table.v1.public_log_pb2 import GetCheckpointRequest
from cardhall.api.wallet.v1.ledger_pb2 import ListTransfersRequest
from cardhall.audit.checkpoints.history import stored_leaves
from cardhall.audit.data_source import pages
from cardhall.publiclog.checkpoints import Checkpoint, parse_note
from cardhall.publiclog.leaves import HandLeaf, LedgerLeaf, parse_leaf
from cardhall.sim.virtual import VirtualStack, VirtualWorld
from cardhall.stack.offline_checkpoint import update_stopped_log
from cardhall.stack.offline_source import open_offline_source
from tests.audit.history_forger import hands_in
from tests.audit.sample_data import SETTINGS
from tests.support.players import Players


@dataclass
class GrownData:
    #: The folder when the checkpoint was saved, and after more play.
    earlier: Path
    data: Path
    checkpoint: Checkpoint
    checkpoint_file: Path
    leaves_file: Path
    #: What the checkpoint covers: pairs of a hand's id and its table's, and a number of transfers.
    covered_hands: list
    covered_transfers: int
    #: All that there is after more play.
    logs: dict
    transfers: list
    leaves: list
    table_of_hand: dict

    def copy_to(self, folder):
        return Path(shutil.copytree(self.data, folder / "grown"))


async def grow(sample, folder):
    data, world = sample.copy_to(folder), VirtualWorld(4)
    assert await update_stopped_log(data, world=world) == ""
    earlier = Path(shutil.copytree(data, folder / "earlier"))
    async with open_offline_source(data, world=world) as source:
        note = (await source.public_log.get_checkpoint(GetCheckpointRequest())).checkpoint
    await asyncio.sleep(86_400)  # of virtual time, which begins where the sample's did
    async with VirtualStack(data, world, settings=SETTINGS) as stack, Players(stack) as players:
        await players.play("trail-joker", bots=1)
        await asyncio.sleep(300)  # in which the sample's live hand ends
    assert await update_stopped_log(data, world=world) == ""
    async with open_offline_source(data, world=world) as source:
        logs = {}
        async for part in source.logs():
            logs.setdefault(part.table_id, []).extend(part.records)
        listed = pages(source.ledger.list_transfers, ListTransfersRequest())
        transfers = [transfer async for page in listed for transfer in page.transfers]
        leaves = [parse_leaf(leaf) async for leaf in stored_leaves(source, None)]
    table_of = {
        hand_id: table_id
        for table_id, bodies in logs.items()
        for hand_id in hands_in(map(Record.FromString, bodies))
    }
    checkpoint = parse_note(note)
    covered = leaves[: checkpoint.size]
    (folder / "checkpoint.txt").write_bytes(note.encode())
    (folder / "leaves.txt").write_bytes(b"".join(b64encode(c.encode()) + b"\n" for c in covered))
    return GrownData(
        *(earlier, data, checkpoint, folder / "checkpoint.txt", folder / "leaves.txt"),
        [(leaf.hand_id, table_of[leaf.hand_id]) for leaf in covered if isinstance(leaf, HandLeaf)],
        max(leaf.last_transfer for leaf in covered if isinstance(leaf, LedgerLeaf)),
        *(logs, transfers, leaves, table_of),
    )
