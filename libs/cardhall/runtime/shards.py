"""Tables fall into a fixed number of shards. Stored data depends on both lines below."""

import zlib

SHARDS = 64


def shard_of(table_id: str) -> int:
    return zlib.crc32(table_id.encode()) % SHARDS
