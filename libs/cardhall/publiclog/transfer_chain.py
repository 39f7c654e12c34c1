"""The ledger's hash chain. Each transfer's hash covers all its fields and the hash before it."""

from hashlib import sha256

from cardhall.api.wallet.v1.ledger_pb2 import Entry, Transfer
from cardhall.games.chance import framed
from cardhall.publiclog.leaves import int64

#: The chain's hash before transfer 1.
CHAIN_START = bytes(32)


def chain_hash(previous: bytes, transfer: Transfer) -> bytes:
    """Field by field, since protobuf has no canonical form."""
    fields = framed(
        b"cardhall/transfer/1",
        previous,
        int64(transfer.number),
        transfer.key.encode(),
        int64(transfer.kind),
        int64(transfer.time_ms),
        transfer.offer_id.encode(),
        transfer.table_id.encode(),
        int64(transfer.fact_number),
        transfer.game.encode(),
        transfer.hand_id.encode(),
        transfer.memo.encode(),
        transfer.operator.encode(),
        *map(_encode_entry, transfer.entries),
    )
    return sha256(fields).digest()


def _encode_entry(entry: Entry) -> bytes:
    return framed(
        int64(entry.account.kind),
        entry.account.id.encode(),
        entry.account.player_id.encode(),
        entry.asset.encode(),
        int64(entry.amount),
        int64(entry.balance),
    )
