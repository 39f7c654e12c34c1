"""The table service: every table's log, its timers and each viewer's updates.

A command comes over a link, is decided at once in memory, and joins the open batch together with
all that viewers are to be told of it. Nothing leaves until that batch is on disk.

app       wiring and settings          handlers  the RPCs of the other services
links     the gateways' streams        admin     the RPCs of operators
commands  players' commands            history   finished hands, for players and auditors
watches   who follows which table      offers    buy-ins, top-ups and item uses
dealer    writes a record and tells everybody    timers    the table's own acts
hall      the tables in memory         loading   a table from its log
batch     what one commit holds        journal   group commit
clock     time and outages             leases    which process writes which shard
relay     facts and play on the bus    salvage   paying out a damaged table
keyring   the signing keys             schema    the database         metrics
"""
