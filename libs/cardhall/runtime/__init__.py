"""What every service runs on. Nothing here knows a service or a game.

app           what a service is given (Env) and what it returns (App)
world         the clock and randomness
settings      settings from variables and a TOML file
rpc           calls, handlers and routing, independent of the transport
grpc_client   those calls over gRPC          grpc_server   and their server
local_network those calls within one process
credentials   the stack's own credential     secrets       where secrets are kept
database      SQL transactions               sqlite, postgres   its two engines
migrations    numbered schema changes
bus           publishing and subscribing     nats_bus      the same on JetStream
outbox        events that commit with their cause
facts         following the tables' facts exactly once
telemetry     logs and metrics               tls           certificates
probes        metrics and health over HTTP   locks         one process at a time
storage       watches the database and its disk
host          runs an App in a real process
"""
