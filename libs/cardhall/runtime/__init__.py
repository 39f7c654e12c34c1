"""What every service runs on. Nothing here knows a service or a game.

A service
    app            what it is given (Env) and what it returns (App)
    host           runs an App in a real process
    world          the clock and randomness
    settings       settings from variables and a TOML file
    secrets        where secrets are kept
    locks          one process at a time
Calls
    rpc            calls, handlers and routing, whatever the transport
    grpc_server    answers them over gRPC, each a grpc_call; grpc_standard is health and reflection
    grpc_peers     makes them between services, each a grpc_peer_call
    grpc_client    makes them by grpcio, for players
    grpc_messages  gRPC's framing, at either end; grpc_status is how a call ends
    http2          the protocol under those
    local_network  those calls within one process
    credentials    the stack's own credential
    tls            certificates
    ids, paging    the ids that callers choose, and the pages of lists
Storage
    database       SQL transactions; sqlite and postgres are its two engines
    lookup         many rows in few queries
    migrations     numbered schema changes
    storage        watches the database and its disk
    shards         which shard a table falls into
Events
    bus            publishing and subscribing; nats_bus is the same on JetStream
    outbox         events that commit with their cause
    facts          following the tables' facts exactly once
Being watched
    telemetry      logs and metrics
    probes         metrics and health over HTTP
"""
