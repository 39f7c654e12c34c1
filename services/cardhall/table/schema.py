"""The table service's database schema and migrations."""

from cardhall.runtime.db.migrations import AppendOnly, DeletableIf, PostgresOnly, Schema, Step
from cardhall.runtime.shards import SHARDS

_EVERY_SHARD = ", ".join(f"({shard})" for shard in range(SHARDS))

_PUBLIC_LOG: list[Step] = [
    # Seals and records between hands that have no leaf yet. `hand_id` is empty for the latter.
    "CREATE TABLE public_log_queue (time_ms BIGINT NOT NULL, table_id TEXT NOT NULL,"
    " sequence BIGINT NOT NULL, hand_id TEXT NOT NULL, record_hash BYTEA,"
    " PRIMARY KEY (time_ms, table_id, sequence)) WITHOUT ROWID",
    # public_log/tree_store.py explains these three.
    "CREATE TABLE public_log_leaves (position BIGINT PRIMARY KEY, hand_id TEXT,"
    " leaf BYTEA NOT NULL) WITHOUT ROWID",
    "CREATE INDEX public_log_leaves_by_hand ON public_log_leaves (hand_id)"
    " WHERE hand_id IS NOT NULL",
    AppendOnly("public_log_leaves"),
    "CREATE TABLE public_log_hashes (position BIGINT PRIMARY KEY, hash BYTEA NOT NULL)"
    " WITHOUT ROWID",
    "CREATE TABLE public_log_head (size BIGINT NOT NULL, root BYTEA,"
    " restores BIGINT NOT NULL DEFAULT 0, last_transfer BIGINT NOT NULL DEFAULT 0,"
    " chain_hash BYTEA, note TEXT NOT NULL DEFAULT '', public_key BYTEA,"
    " key_created_ms BIGINT NOT NULL DEFAULT 0)",
    "INSERT INTO public_log_head (size) VALUES (0)",
    # While a cluster is upgraded, processes of 0.1.0 seal hands without queueing them.
    PostgresOnly(
        "CREATE FUNCTION queue_seal() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN"
        " INSERT INTO public_log_queue VALUES (NEW.ended_ms, NEW.table_id, NEW.last_sequence,"
        " NEW.id) ON CONFLICT DO NOTHING; RETURN NULL; END $$"
    ),
    PostgresOnly(
        "CREATE TRIGGER hands_queue_seal AFTER UPDATE OF last_sequence ON hands FOR EACH ROW"
        " WHEN (OLD.last_sequence = 0 AND NEW.last_sequence > 0) EXECUTE FUNCTION queue_seal()"
    ),
    # What is stored already: each seal, and each table's last record outside an unsealed hand.
    "INSERT INTO public_log_queue (time_ms, table_id, sequence, hand_id)"
    " SELECT ended_ms, table_id, last_sequence, id FROM hands WHERE last_sequence > 0"
    " ON CONFLICT DO NOTHING",
    """INSERT INTO public_log_queue (time_ms, table_id, sequence, hand_id)
    SELECT time_ms, table_id, sequence, '' FROM (
        SELECT s.table_id,
            (SELECT coalesce(max(ended_ms), 0) FROM hands WHERE table_id = s.table_id) AS time_ms,
            coalesce(
                (SELECT min(first_sequence) - 1 FROM hands
                    WHERE table_id = s.table_id AND last_sequence = 0),
                (SELECT max(sequence) FROM records WHERE stretch = s.id)
            ) AS sequence
        FROM stretches s
        WHERE first_sequence =
            (SELECT max(first_sequence) FROM stretches WHERE table_id = s.table_id)
    ) AS ends WHERE sequence > 0 ON CONFLICT DO NOTHING""",
]

_MATCHES: list[Step] = [
    # Indexes of the facts that end matches.
    "CREATE TABLE matches (table_id TEXT PRIMARY KEY, game TEXT NOT NULL,"
    " ended_ms BIGINT NOT NULL, shard BIGINT NOT NULL, fact_number BIGINT NOT NULL)",
    "CREATE INDEX matches_by_time ON matches (ended_ms, table_id)",
    "CREATE INDEX matches_by_game ON matches (game, ended_ms, table_id)",
    "CREATE TABLE match_players (player_id TEXT NOT NULL, ended_ms BIGINT NOT NULL,"
    " table_id TEXT NOT NULL, PRIMARY KEY (player_id, ended_ms, table_id)) WITHOUT ROWID",
]

_ARCHIVED_TO = "(SELECT max(last_number) FROM archive_runs WHERE log = {})"
_TABLE_ARCHIVED_TO = _ARCHIVED_TO.format("OLD.table_id")

_ARCHIVE: list[Step] = [
    # Both are part of the log, not indexes. Only a file's location ever changes.
    "CREATE TABLE archive_files (number BIGINT PRIMARY KEY, name TEXT NOT NULL,"
    " location TEXT NOT NULL, size_bytes BIGINT NOT NULL) WITHOUT ROWID",
    # A run of a table's records or a shard's facts, and its block: see archive/blocks.py.
    "CREATE TABLE archive_runs (log TEXT NOT NULL, last_number BIGINT NOT NULL,"
    " first_number BIGINT NOT NULL, file BIGINT NOT NULL, start BIGINT NOT NULL,"
    " size_bytes BIGINT NOT NULL, checksum BIGINT NOT NULL, PRIMARY KEY (log, last_number))"
    " WITHOUT ROWID",
    AppendOnly("archive_runs"),
    "CREATE TABLE archive_location (location TEXT NOT NULL)",
    "INSERT INTO archive_location VALUES ('')",
    "ALTER TABLE hands ADD COLUMN archived BIGINT NOT NULL DEFAULT 0",
    "CREATE INDEX hands_to_archive ON hands (ended_ms, id) WHERE archived = 0 AND ended_ms > 0",
    DeletableIf("records", f"OLD.sequence <= {_TABLE_ARCHIVED_TO}"),
    DeletableIf("hand_keys", f"OLD.first_sequence <= {_TABLE_ARCHIVED_TO}"),
    DeletableIf(
        "stretches",
        f"OLD.first_sequence <= {_TABLE_ARCHIVED_TO}"
        " AND NOT EXISTS (SELECT 1 FROM records WHERE stretch = OLD.id)",
    ),
    DeletableIf("facts", "OLD.number <= " + _ARCHIVED_TO.format("'facts/' || OLD.shard")),
]

SCHEMA = Schema(
    "table",
    [
        [
            # The truth. `request` is a hash of the actor and the request id, and `cursor` is the
            # answer that a retry gets. The checksum guards the last record, which no hash covers.
            # In a hand, `body` is encrypted and `request` masked: see storage/encryption.py.
            # Rows lie in the order of their writing, so a commit touches few of SQLite's pages.
            "CREATE TABLE records (table_id TEXT NOT NULL, sequence BIGINT NOT NULL,"
            " stretch BIGINT NOT NULL, request BIGINT, cursor TEXT, checksum BIGINT NOT NULL,"
            " body BYTEA NOT NULL, PRIMARY KEY (stretch, sequence))",
            AppendOnly("records"),
            # The way from a table to its records. stretches.py says why.
            "CREATE TABLE stretches (table_id TEXT NOT NULL, first_sequence BIGINT NOT NULL,"
            " id BIGINT NOT NULL UNIQUE, PRIMARY KEY (table_id, first_sequence)) WITHOUT ROWID",
            AppendOnly("stretches"),
            "CREATE TABLE facts (shard BIGINT NOT NULL, number BIGINT NOT NULL,"
            " table_id TEXT NOT NULL, body BYTEA NOT NULL, PRIMARY KEY (shard, number))",
            AppendOnly("facts"),
            # The refusal is empty for an offer that was accepted.
            "CREATE TABLE offers (id TEXT PRIMARY KEY, refusal BYTEA NOT NULL) WITHOUT ROWID",
            AppendOnly("offers"),
            "CREATE TABLE seal_keys (id TEXT PRIMARY KEY, public_key BYTEA NOT NULL,"
            " created_ms BIGINT NOT NULL)",
            AppendOnly("seal_keys"),
            "CREATE TABLE log_identity (id TEXT NOT NULL)",
            # Indexes of the log. `sequence` is the last record that had a fact.
            "CREATE TABLE tables (id TEXT PRIMARY KEY, shard BIGINT NOT NULL,"
            " seated BIGINT NOT NULL, sequence BIGINT NOT NULL, closed BIGINT NOT NULL,"
            " damage TEXT NOT NULL DEFAULT '', summary BYTEA NOT NULL)",
            "CREATE INDEX tables_in_use ON tables (id) WHERE seated > 0 OR damage <> ''",
            "CREATE TABLE snapshots (table_id TEXT NOT NULL, step BIGINT NOT NULL,"
            " checksum BIGINT NOT NULL, body BYTEA NOT NULL, PRIMARY KEY (table_id, step))",
            # `last_sequence` and `ended_ms` are 0 until the seal. A restore sets `must_void`.
            "CREATE TABLE hands (id TEXT PRIMARY KEY, table_id TEXT NOT NULL,"
            " number BIGINT NOT NULL, game TEXT NOT NULL, first_sequence BIGINT NOT NULL,"
            " last_sequence BIGINT NOT NULL DEFAULT 0, opened_ms BIGINT NOT NULL,"
            " ended_ms BIGINT NOT NULL DEFAULT 0, must_void BIGINT NOT NULL DEFAULT 0)",
            "CREATE UNIQUE INDEX hands_by_table ON hands (table_id, number)",
            "CREATE INDEX hands_by_time ON hands (ended_ms, id)",
            "CREATE INDEX hands_by_game ON hands (game, ended_ms, id)",
            "CREATE TABLE hand_players (player_id TEXT NOT NULL, ended_ms BIGINT NOT NULL,"
            " hand_id TEXT NOT NULL, PRIMARY KEY (player_id, ended_ms, hand_id)) WITHOUT ROWID",
            # Who may write, and how far each shard's facts have been published.
            "CREATE TABLE shards (shard BIGINT PRIMARY KEY, owner TEXT NOT NULL DEFAULT '',"
            " epoch BIGINT NOT NULL DEFAULT 0)",
            f"INSERT INTO shards (shard) VALUES {_EVERY_SHARD}",
            "CREATE TABLE nodes (address TEXT PRIMARY KEY, beat BIGINT NOT NULL,"
            " draining BIGINT NOT NULL)",
            "CREATE TABLE relayed (shard BIGINT PRIMARY KEY, number BIGINT NOT NULL DEFAULT 0)",
            f"INSERT INTO relayed (shard) VALUES {_EVERY_SHARD}",
        ],
        # A restore copies `sequence` here. They are equal until the players are paid out.
        ["ALTER TABLE tables ADD COLUMN restored_sequence BIGINT NOT NULL DEFAULT 0"],
        _PUBLIC_LOG,
        [
            # A hand's key: wrapped from its opening, and in a second row published with its seal.
            "CREATE TABLE hand_keys (table_id TEXT NOT NULL, first_sequence BIGINT NOT NULL,"
            " published BIGINT NOT NULL, hand_key BYTEA NOT NULL,"
            " PRIMARY KEY (table_id, first_sequence, published)) WITHOUT ROWID",
            AppendOnly("hand_keys"),
        ],
        _MATCHES,
        _ARCHIVE,
    ],
)
#: The first version of the schema that has the public log.
PUBLIC_LOG_VERSION = SCHEMA.migrations.index(_PUBLIC_LOG) + 1
#: The first with the index of matches.
MATCHES_VERSION = SCHEMA.migrations.index(_MATCHES) + 1
#: The first that has the archive.
ARCHIVE_VERSION = SCHEMA.migrations.index(_ARCHIVE) + 1
