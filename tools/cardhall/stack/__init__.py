"""All five services together, on one machine.

local        a stack on loopback for commands and tests, as one of the next two
processes    five processes and a nats-server      embedded    one process, with the gateway's doors
supervisor   keeps child processes running         in_process  services on an in-process network
nats_server  a nats-server's configuration         ports       free ports
plan         who listens where                     stack_file  where a running stack can be found
archives     its databases, read-only, for the audit
postgres_server  a PostgreSQL server for one run
"""
