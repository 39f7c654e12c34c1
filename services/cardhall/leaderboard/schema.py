"""The leaderboard's SQL schema. A rebuild empties `PROJECTED_TABLES` and fills them again.

A `ladder` here is a `ScoreList` in the code. Its `bots` holds two flags: 1 for bots, 2 for hidden.
"""

from cardhall.runtime.db.migrations import Schema
from cardhall.runtime.events.fact_follower import FOLLOWER_SCHEMA
from cardhall.runtime.events.outbox import OUTBOX_SCHEMA

SCHEMA = Schema(
    "leaderboard",
    [
        [
            "CREATE TABLE inbox (ended_ms BIGINT NOT NULL, hand_id TEXT NOT NULL,"
            " game TEXT NOT NULL, ranking BIGINT NOT NULL, room_id TEXT NOT NULL,"
            " private BIGINT NOT NULL, day TEXT NOT NULL, settled BYTEA NOT NULL,"
            " PRIMARY KEY (ended_ms, hand_id)) WITHOUT ROWID",
            "CREATE TABLE ladders (id BIGINT PRIMARY KEY, kind BIGINT NOT NULL,"
            " game TEXT NOT NULL, room_id TEXT NOT NULL, first_day TEXT NOT NULL,"
            " bots BIGINT NOT NULL, entries BIGINT NOT NULL, height BIGINT NOT NULL,"
            " UNIQUE (kind, game, room_id, first_day, bots))",
            # No index leads with the ladder's column: PostgreSQL takes a new day's ladder for
            # tiny, and would read all of it for each look-up. A sort key has the ladder in it.
            "CREATE TABLE entries (ladder BIGINT NOT NULL, player_id TEXT NOT NULL,"
            " sort_key BYTEA NOT NULL, hand_id TEXT NOT NULL, assisted BIGINT NOT NULL,"
            " PRIMARY KEY (player_id, ladder)) WITHOUT ROWID",
            "CREATE INDEX entries_in_order ON entries (sort_key)",
            "CREATE TABLE spans (level BIGINT NOT NULL, start BYTEA NOT NULL,"
            " entries BIGINT NOT NULL, fewest BIGINT NOT NULL, most BIGINT NOT NULL,"
            " PRIMARY KEY (level, start)) WITHOUT ROWID",
            "CREATE INDEX spans_to_recut ON spans (most) WHERE entries NOT BETWEEN fewest AND most",
            "CREATE TABLE ratings (game TEXT NOT NULL, player_id TEXT NOT NULL,"
            " mu DOUBLE PRECISION NOT NULL, sigma DOUBLE PRECISION NOT NULL,"
            " hands BIGINT NOT NULL, PRIMARY KEY (player_id, game)) WITHOUT ROWID",
            "CREATE TABLE hands_to_rate (ended_ms BIGINT NOT NULL, hand_id TEXT NOT NULL,"
            " game TEXT NOT NULL, places TEXT NOT NULL,"
            " PRIMARY KEY (ended_ms, hand_id)) WITHOUT ROWID",
            "CREATE TABLE rated_hands (ended_ms BIGINT NOT NULL, hand_id TEXT NOT NULL,"
            " game TEXT NOT NULL, places TEXT NOT NULL, checkpoint BYTEA NOT NULL,"
            " PRIMARY KEY (ended_ms, hand_id)) WITHOUT ROWID",
            "CREATE TABLE player_totals (player_id TEXT NOT NULL, game TEXT NOT NULL,"
            " hands BIGINT NOT NULL, wins BIGINT NOT NULL, net_chips BIGINT NOT NULL,"
            " biggest_win BIGINT NOT NULL, total_score BIGINT NOT NULL,"
            " highest_score BIGINT NOT NULL, assisted_hands BIGINT NOT NULL,"
            " first_hand_ms BIGINT NOT NULL, last_hand_ms BIGINT NOT NULL,"
            " PRIMARY KEY (player_id, game)) WITHOUT ROWID",
            "CREATE TABLE hands_counted (hands BIGINT NOT NULL)",
            "INSERT INTO hands_counted VALUES (0)",
            "CREATE TABLE rebuild_goals (shard BIGINT PRIMARY KEY, number BIGINT NOT NULL)",
            "CREATE TABLE counting_rules (time_zone TEXT NOT NULL, private_tables BIGINT NOT NULL)",
        ],
        [
            "CREATE TABLE excluded_players (player_id TEXT PRIMARY KEY) WITHOUT ROWID",
        ],
        [
            "CREATE TABLE results (player_id TEXT NOT NULL, ended_ms BIGINT NOT NULL,"
            " hand_id TEXT NOT NULL, game TEXT NOT NULL, ranking BIGINT NOT NULL,"
            " room_id TEXT NOT NULL, day TEXT NOT NULL, score BIGINT NOT NULL,"
            " assisted BIGINT NOT NULL, PRIMARY KEY (player_id, ended_ms, hand_id)) WITHOUT ROWID",
            "CREATE TABLE strikes (player_id TEXT NOT NULL, hand_id TEXT NOT NULL,"
            " reason TEXT NOT NULL, PRIMARY KEY (player_id, hand_id)) WITHOUT ROWID",
            # Hands that are on the boards but not in `results`, until the next rebuild.
            "ALTER TABLE hands_counted ADD COLUMN without_results BIGINT NOT NULL DEFAULT 0",
            "UPDATE hands_counted SET without_results = hands",
        ],
        [
            # `gains` is a list of `Gains` in JSON.
            "CREATE TABLE period_queue (number BIGINT PRIMARY KEY, hands BIGINT NOT NULL,"
            " matches BIGINT NOT NULL, gains TEXT NOT NULL)",
        ],
    ],
)

SCHEMAS = (SCHEMA, OUTBOX_SCHEMA, FOLLOWER_SCHEMA)

PROJECTED_TABLES = (
    "inbox",
    "period_queue",
    "ladders",
    "entries",
    "spans",
    "results",
    "ratings",
    "hands_to_rate",
    "rated_hands",
    "player_totals",
    "rebuild_goals",
)
