"""The table service: every table's log, its timers and each viewer's updates.

A command comes over a link, is decided at once in memory, and joins the open batch together with
all that viewers are to be told of it. Nothing leaves until that batch is on disk.

app         wiring and settings
handlers    the other services' calls
links       the gateways' streams, and instructions: what comes over them
admin       operators' calls                forwarding  calls for another process's tables
history     finished hands, for players and auditors, from history_hands and history_logs
commands    players' commands               offers      buy-ins, top-ups and item uses
timers      the table's own acts            agenda      when each is due
dealer      writes a record                 audience    each viewer's update
watches     who follows which table         allowance   how much each may catch up
hall        the tables in memory            live        one of them
loading     a table from its log            salvage     paying out a damaged one
batch       what one commit holds           journal     group commit
frames      what a client is then sent      fencing     no commit without the lease
clock       time and outages                leases      which process writes which shard
relay       facts and play on the bus       keyring     the signing keys
schema      the database                    metrics     what Prometheus sees
"""
