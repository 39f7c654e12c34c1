"""What someone with the databases and the signing key can do to a stack's whole history."""

from copy import copy
from hashlib import sha256

from cardhall.api.table.v1.log_pb2 import Record
from cardhall.publiclog.checkpoints import Checkpoint, signed_note
from cardhall.publiclog.leaves import HandLeaf, LedgerLeaf, RecordsLeaf, RestoreLeaf
from cardhall.publiclog.transfer_chain import CHAIN_START, chain_hash
from cardhall.publiclog.tree import TreeHasher, root_of
from tests.audit.forger import TAMPERINGS, change_a_value, played_otherwise, stored
from tests.audit.sample_data import unguarded


def signed(checkpoint, key):
    signature = key.private.sign(checkpoint.text().encode())
    return signed_note(checkpoint, key.public.public_key, signature)


def hands_in(records):
    """The slice of each sealed hand, by id."""
    hands, start = {}, 0
    for at, record in enumerate(records):
        if record.act.HasField("open_hand"):
            start = at
        for event in record.events:
            if event.HasField("sealed") and record.act.HasField("seal_hand"):
                hands[event.sealed.hand_id] = slice(start, at + 1)
    return hands


class Forgery:
    """A copy of the history to change. Changes keep to the hands and transfers given as covered."""

    def __init__(self, honest, key, random):
        self.honest, self.key, self.random = honest, key, random
        #: Only the logs that were changed. A removed one is empty.
        self.logs = {}
        self.transfers = list(honest.transfers)

    def log(self, table_id):
        bodies = self.honest.logs[table_id]
        return self.logs.setdefault(table_id, [Record.FromString(body) for body in bodies])

    def some_hand(self):
        hand_id, table_id = self.random.choice(self.honest.covered_hands)
        return self.log(table_id), hands_in(self.log(table_id))[hand_id]

    def some_tables(self, count):
        return self.random.sample(sorted({each for _, each in self.honest.covered_hands}), count)

    def some_transfer(self):
        return self.random.randrange(self.honest.covered_transfers)

    def remove_a_hand(self):
        log, hand = self.some_hand()
        del log[hand]

    def add_a_hand(self):
        log, hand = self.some_hand()
        log[hand.start : hand.start] = _renamed(log[hand], log[hand.start].act.open_hand.hand_id)

    def alter_a_hand(self):
        log, hand = self.some_hand()
        records = log[hand]
        self.random.choice(TAMPERINGS)(records, self.random)
        log[hand] = records

    def end_a_hand_otherwise(self):
        log, hand = self.some_hand()
        bodies = played_otherwise(log[hand], self.random.randint(1, 3), self.key)
        log[hand] = map(Record.FromString, bodies)

    def move_a_hand(self):
        log, hand = self.some_hand()
        records, start = log[hand], self.random.randrange(hand.start)
        del log[hand]
        log[start:start] = records

    def alter_a_record_between_hands(self):
        log, hand = self.some_hand()
        change_a_value(log[hand.start - 1], self.random)

    def remove_records_after_a_hand(self):
        leaves = self.honest.leaves[: self.honest.checkpoint.size]
        leaf = self.random.choice([each for each in leaves if isinstance(each, RecordsLeaf)])
        del self.log(leaf.table_id)[leaf.sequence - 1 :]

    def remove_a_table(self, table_id=None):
        table_id = table_id or self.some_tables(1)[0]
        self.logs[table_id] = []
        self.transfers = [each for each in self.transfers if each.table_id != table_id]

    def add_a_table(self):
        """One with transfers. A table without any would be growth, whatever its dates."""
        covered = self.transfers[: self.honest.covered_transfers]
        table_id = self.random.choice([each.table_id for each in covered if each.hand_id])
        records = self.log(table_id)
        for name in (*hands_in(records), table_id):
            records = _renamed(records, name)
        self.logs[records[0].table_id] = records
        for at, transfer in reversed(list(enumerate(self.transfers))):
            if transfer.table_id == table_id:
                self._add_transfer(at, *_renamed([transfer], table_id))

    def cut_a_table_short(self):
        log, hand = self.some_hand()
        del log[self.random.randrange(1, hand.stop) :]

    def swap_two_tables(self):
        one, other = self.some_tables(2)
        self.logs[one], self.logs[other] = self.log(other), self.log(one)
        for table_id in (one, other):
            for record in self.logs[table_id]:
                record.table_id = table_id

    def remove_a_transfer(self):
        del self.transfers[self.some_transfer()]

    def add_a_transfer(self):
        self._add_transfer(self.some_transfer(), copy(self.random.choice(self.transfers)))

    def alter_a_transfer(self):
        at = self.some_transfer()
        self.transfers[at] = copy(self.transfers[at])
        change_a_value(self.transfers[at], self.random)

    def move_a_transfer(self):
        self.transfers.insert(self.some_transfer(), self.transfers.pop(self.some_transfer()))

    def cut_the_ledger_short(self):
        del self.transfers[self.some_transfer() :]

    def _add_transfer(self, at, transfer):
        transfer.key += f"/{self.random.random()}"
        self.transfers.insert(at, transfer)

    def mend(self, *, signing=True):
        """Renumbers, and chains and signs again. False if that leaves the history as it was."""
        self.bodies = {
            table_id: stored(records, key=self.key if signing else None)
            if list(map(Record.FromString, self.honest.logs.get(table_id, ()))) != records
            else self.honest.logs[table_id]
            for table_id, records in self.logs.items()
        }
        self.transfers = list(map(copy, self.transfers))
        for number, transfer in enumerate(self.transfers, 1):
            transfer.number = number
        changed = self.honest.logs | self.bodies != self.honest.logs
        return changed or self.transfers != self.honest.transfers

    def leaves(self):
        """Leaves that fit the forged history, in the honest order, and no fewer."""
        logs, hands, heads, chain = self.honest.logs | self.bodies, {}, [CHAIN_START], CHAIN_START
        for bodies in self.bodies.values():
            for hand_id, hand in hands_in(map(Record.FromString, bodies)).items():
                hands[hand_id] = HandLeaf.of(hand_id, bodies[hand.stop - 1])
        for transfer in self.transfers:
            heads.append(chain := chain_hash(chain, transfer))
        leaves, table_of = [], self.honest.table_of_hand
        for leaf in self.honest.leaves:
            if isinstance(leaf, HandLeaf) and table_of[leaf.hand_id] in self.bodies:
                leaves += [hands.pop(leaf.hand_id)] if leaf.hand_id in hands else []
            elif isinstance(leaf, RecordsLeaf):
                for body in logs[leaf.table_id][leaf.sequence - 1 : leaf.sequence]:
                    if not Record.FromString(body).act.HasField("seal_hand"):
                        leaves.append(leaf._replace(record_hash=sha256(body).digest()))
            elif isinstance(leaf, LedgerLeaf):
                if number := min(leaf.last_transfer, len(self.transfers)):
                    leaves.append(LedgerLeaf(number, heads[number]))
            else:
                leaves.append(leaf)
        leaves += hands.values()
        leaves += leaves[-1:] * (len(self.honest.leaves) - len(leaves))
        return [leaf.encode() for leaf in leaves]

    def write(self, data):
        with unguarded(data, "table") as db:
            for table_id, bodies in self.bodies.items():
                _write_log(db, table_id, bodies)
        if self.transfers != self.honest.transfers:
            with unguarded(data, "wallet") as db:
                _write_ledger(db, self.transfers)

    def rebuild_public_log(self, data, *, as_restore_to=None):
        """Returns its signed note."""
        leaves, origin = self.leaves(), self.honest.checkpoint.origin
        if as_restore_to:
            leaves, origin = [RestoreLeaf(as_restore_to).encode(), *leaves], "cardhall/log_forged"
        return write_public_log(data, origin, leaves, self.key)


CHANGES = [
    *(Forgery.remove_a_hand, Forgery.add_a_hand, Forgery.alter_a_hand, Forgery.move_a_hand),
    *(Forgery.end_a_hand_otherwise, Forgery.alter_a_record_between_hands),
    Forgery.remove_records_after_a_hand,
    *(Forgery.remove_a_table, Forgery.add_a_table, Forgery.cut_a_table_short),
    *(Forgery.swap_two_tables, Forgery.remove_a_transfer, Forgery.add_a_transfer),
    *(Forgery.alter_a_transfer, Forgery.move_a_transfer, Forgery.cut_the_ledger_short),
]


def write_public_log(data, origin, leaves, key):
    """Replaces the leaves, the tree and the signed note, which it returns."""
    checkpoint, hasher = Checkpoint(origin, len(leaves), root_of(leaves)), TreeHasher()
    hashes, note = (
        [each for leaf in leaves for each in hasher.append(leaf)],
        signed(checkpoint, key),
    )
    with unguarded(data, "table") as db:
        for table in ("leaves", "hashes", "queue"):
            db.execute(f"DELETE FROM public_log_{table}")
        db.executemany("INSERT INTO public_log_leaves VALUES (?, NULL, ?)", enumerate(leaves))
        db.executemany("INSERT INTO public_log_hashes VALUES (?, ?)", enumerate(hashes))
        db.execute("UPDATE log_identity SET id = ?", (origin.removeprefix("cardhall/"),))
        db.execute(
            "UPDATE public_log_head SET size = ?, root = ?, note = ?", (*checkpoint[1:], note)
        )
    return note


def _renamed(messages, name):
    old, new = name.encode(), name[:-4].encode() + b"2222"
    return [type(each).FromString(each.SerializeToString().replace(old, new)) for each in messages]


def _write_log(db, table_id, bodies):
    """The indexes forget the table, rather than contradict its log."""
    db.execute(
        "DELETE FROM hand_players WHERE hand_id IN (SELECT id FROM hands WHERE table_id = ?)",
        (table_id,),
    )
    for table in ("records", "stretches", "hands", "snapshots", "facts"):
        db.execute(f"DELETE FROM {table} WHERE table_id = ?", (table_id,))
    db.execute("DELETE FROM tables WHERE id = ?", (table_id,))
    if bodies:
        (stretch,) = db.execute("SELECT min(min(id), 0) - 1 FROM stretches").fetchone()
        db.execute("INSERT INTO stretches VALUES (?, 1, ?)", (table_id, stretch))
        db.executemany(
            "INSERT INTO records (table_id, sequence, stretch, checksum, body)"
            " VALUES (?, ?, ?, 0, ?)",
            [(table_id, sequence, stretch, body) for sequence, body in enumerate(bodies, 1)],
        )


def _write_ledger(db, transfers):
    columns = [name for _, name, *_ in db.execute("PRAGMA table_info(transfers)")]
    db.execute("DELETE FROM transfers")
    db.execute("DELETE FROM entries")
    db.executemany(
        f"INSERT INTO transfers ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})",
        [[getattr(transfer, column) for column in columns] for transfer in transfers],
    )
    db.executemany(
        "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)",
        [
            (
                t.number,
                e.account.kind,
                e.account.id,
                e.asset,
                e.account.player_id,
                e.amount,
                e.balance,
            )
            for t in transfers
            for e in t.entries
        ],
    )
