"""The modules that run for every move or hand.

mypyc checks their annotations while they run, binds their names early, and lets no interpreted
class extend theirs. It cannot compile an async generator. It also loses an exception that is in
flight across an await, so these modules never wait in `except`, `finally` or the exit of an
`async with`.
"""

_BY_PACKAGE = {
    "eventlog": "chain chairs decisions draft encoding fairness hands moves packing schedule state"
    " updates",
    "games": "chance",
    "games.rummy": "advice aids arranging bits checks decisions distance hints melds prompts"
    " scoring showdown solver state turns views",
    "gateway": "intake limits link nicknames switchboard visitor",
    "runtime": "grpc_call grpc_messages grpc_peer_call ids shards",
    "runtime.http2": "client connection frames server stream wire",
    "table": "agenda audience batch clock commands dealer frames hall instructions journal live"
    " stretches timers watches",
}

MODULES = tuple(
    f"cardhall.{package}.{name}" for package, names in _BY_PACKAGE.items() for name in names.split()
)
#: Holds the code of them all, so that they call each other directly.
LIBRARY = "cardhall_compiled"
