"""Carries commands from clients to tables, and updates back.

client_stream  one client's stream: its watches, its pending commands and its backlog
validation     checks and rate-limits the commands and watches that clients send
router         routes them to their tables' links, and each frame back to its client
table_link     one stream to a table process, for all clients
shard_map      which table process holds which shard, and a link to each
reachability   whether another gateway reaches tables that this one cannot
"""
