"""The one place where value moves.

Every transfer balances, has a key that makes it happen once, touches only accounts that exist,
and leaves none but the issuer below zero.
"""

from collections import Counter
from collections.abc import Iterable

from cardhall.api.wallet.v1.events_pb2 import Transferred
from cardhall.api.wallet.v1.ledger_pb2 import Account, AccountKind, Entry, Transfer
from cardhall.refusals import Reason, Refused, quoted
from cardhall.runtime.database import Reader, Transaction
from cardhall.runtime.outbox import Outbox
from cardhall.runtime.world import World
from cardhall.wallet import records
from cardhall.wallet.accounts import ITEM_PREFIX

TRANSFERRED_SUBJECT = "cardhall.wallet.transferred"
BALANCE_MAX = 2**62

#: What people call each kind of account that belongs to a player, and how to find that player.
_OWNED = {
    AccountKind.ACCOUNT_KIND_PLAYER: (
        "wallet",
        "SELECT player_id FROM wallets WHERE player_id = $1",
    ),
    AccountKind.ACCOUNT_KIND_ESCROW: ("escrow", "SELECT player_id FROM offers WHERE id = $1"),
    AccountKind.ACCOUNT_KIND_STAKE: ("stake", "SELECT player_id FROM seatings WHERE id = $1"),
}


class LedgerError(Exception):
    """A transfer or a fact contradicts the ledger. It is a fault of the stack, never a user's."""


class Ledger:
    def __init__(self, world: World, outbox: Outbox) -> None:
        self._world = world
        self._outbox = outbox

    async def post(self, tx: Transaction, draft: Transfer) -> Transfer:
        """Makes the transfer and returns it as stored, or returns the first one with its key.

        A refusal comes before any write, so the caller's transaction can go on after one.
        """
        entries = _merged(draft.entries)
        if first := await records.transfer_by_key(tx, draft.key):
            if (first.kind, _amounts(first.entries)) != (draft.kind, _amounts(entries)):
                raise LedgerError(f"the key {draft.key} was used for another transfer")
            return first
        _require_balanced(draft.key, entries)
        for entry in entries:
            await require_account(tx, entry.account)
            entry.balance = await records.amount_in(tx, entry.account, entry.asset) + entry.amount
            _require_in_range(entry)

        transfer = Transfer()
        transfer.CopyFrom(draft)
        transfer.number = await records.last_transfer(tx) + 1
        transfer.time_ms = self._world.now_ms()
        del transfer.entries[:]
        transfer.entries.extend(entries)
        await _store(tx, transfer)
        await self._outbox.add(tx, TRANSFERRED_SUBJECT, Transferred(transfer=transfer))
        return transfer


async def require_account(reader: Reader, account: Account) -> None:
    if account.kind not in _OWNED:
        return
    noun, find_owner = _OWNED[account.kind]
    if await reader.fetch_value(find_owner, account.id) != account.player_id:
        which = "" if account.id == account.player_id else f" {quoted(account.id)}"
        message = f"The player {quoted(account.player_id)} has no {noun}{which}. Check the id."
        raise Refused(Reason.REASON_NOT_FOUND, message)


def _place(entry: Entry) -> tuple[int, str, str]:
    return entry.account.kind, entry.account.id, entry.asset


def _amounts(entries: Iterable[Entry]) -> list[tuple[object, int]]:
    return [(_place(entry), entry.amount) for entry in entries]


def _merged(entries: Iterable[Entry]) -> list[Entry]:
    """One entry for each account and asset, in the order in which they are stored."""
    merged: dict[tuple[int, str, str], Entry] = {}
    for entry in sorted(entries, key=_place):
        blank = Entry(account=entry.account, asset=entry.asset)
        merged.setdefault(_place(entry), blank).amount += entry.amount
    return list(merged.values())


def _require_balanced(key: str, entries: Iterable[Entry]) -> None:
    sums: Counter[str] = Counter()
    for entry in entries:
        sums[entry.asset] += entry.amount
    for asset, total in sums.items():
        if total:
            raise LedgerError(f"the transfer {key} does not balance: its {asset} sum to {total}")


def _require_in_range(entry: Entry) -> None:
    if entry.balance < 0 and entry.account.kind != AccountKind.ACCOUNT_KIND_ISSUER:
        noun = _OWNED[entry.account.kind][0] if entry.account.kind in _OWNED else "house"
        if entry.asset.startswith(ITEM_PREFIX):
            what, advice = f"of the item {entry.asset.removeprefix(ITEM_PREFIX)}", "Get more first"
        else:
            what, advice = entry.asset, "Try a smaller amount, or get more first"
        message = (
            f"That takes {-entry.amount:,} {what}, and the {noun} holds "
            f"{entry.balance - entry.amount:,}. {advice}."
        )
        raise Refused(Reason.REASON_INSUFFICIENT_FUNDS, message)
    if abs(entry.balance) > BALANCE_MAX:
        message = f"The ledger cannot hold that many {entry.asset}. Try a smaller amount."
        raise Refused(Reason.REASON_LIMIT_REACHED, message)


async def _store(tx: Transaction, transfer: Transfer) -> None:
    number = transfer.number
    await tx.execute(
        "INSERT INTO transfers VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
        number,
        transfer.key,
        transfer.kind,
        transfer.time_ms,
        transfer.offer_id,
        transfer.table_id,
        transfer.fact_number,
        transfer.game,
        transfer.hand_id,
        transfer.memo,
        transfer.operator,
    )
    entries = transfer.entries
    await tx.execute_many(
        "INSERT INTO entries VALUES ($1, $2, $3, $4, $5, $6, $7)",
        [(number, *_place(e), e.account.player_id, e.amount, e.balance) for e in entries],
    )
    await tx.execute_many(
        "INSERT INTO balances VALUES ($1, $2, $3, $4, $5, $6)"
        " ON CONFLICT (account_kind, account_id, asset)"
        " DO UPDATE SET amount = $5, last_transfer = $6",
        [(*_place(e), e.account.player_id, e.balance, number) for e in entries if e.balance],
    )
    await tx.execute_many(
        "DELETE FROM balances WHERE account_kind = $1 AND account_id = $2 AND asset = $3",
        [_place(entry) for entry in entries if not entry.balance],
    )
