"""All five services together, on one machine.

local               a stack on loopback for commands and tests, as one of the next two
processes           five processes and a nats-server
embedded            one process, with the gateway on real ports
in_process          the services on an in-process network, with no ports
scratch             a local stack that the environment cannot point at real data
plan                which process listens where
ports               free ports
supervisor          starts and restarts child processes
stack_file          stack.json, which tells commands where a running stack is
discovery           finds a local stack's folders and bot key from its address
offline_source      a stack's databases as a read-only data source for the audit
offline_checkpoint  brings a stopped stack's public log up to date
nats_server         a nats-server's configuration
postgres_server     a temporary PostgreSQL server
"""
