"""A gRPC connection: what a partition does to it, and when its keepalive pings notice."""

from collections.abc import Callable

from cardhall.runtime.rpc import grpc_client, grpc_server
from cardhall.sim.faults.fault_plan import FaultPlan
from cardhall.sim.faults.partitions import Partitions
from cardhall.sim.scheduler import after

#: The options that real channels and servers are given, in seconds.
_CALLER_S = {name: ms / 1000 for name, ms in grpc_client._OPTIONS}
_SERVER_S = {name: ms / 1000 for name, ms in grpc_server._OPTIONS.items()}
#: Despite its name, gRPC takes this for the time that an attempt to connect may take.
_CONNECT_TIMEOUT_S = _CALLER_S["grpc.min_reconnect_backoff_ms"]
_SERVER_NOTICES_S = _SERVER_S["grpc.keepalive_time_ms"] + _SERVER_S["grpc.keepalive_timeout_ms"]
#: Longer than any run.
_NEVER_S = 1e6


class Connection:
    """Carries one channel's calls to one address. Silence fails them only once pings notice it."""

    def __init__(self, plan: FaultPlan, partitions: Partitions, caller: str, address: str) -> None:
        self.address = address
        self.used_since_s = plan.trace.now_s()
        #: It gets no more calls.
        self.retired = False
        #: How to fail each call that is open.
        self.calls: dict[Callable[[], None], None] = {}
        self._plan, self._partitions = plan, partitions
        self._caller = caller
        self._severed = self._pinging = False
        handshake_s = partitions.round_trip_silent_s(caller, address)
        #: The handshake will time out, so nothing that is sent on it ever arrives.
        self._never_opens = handshake_s > _CONNECT_TIMEOUT_S
        self._opens_at_s = plan.trace.now_s() + handshake_s
        if self._never_opens:
            after(_CONNECT_TIMEOUT_S, self.close)

    def up_silent_s(self) -> float:
        """How long until what the caller sends gets through."""
        if self._severed or self._never_opens:
            return _NEVER_S
        handshake_s = self._opens_at_s - self._plan.trace.now_s()
        return max(self._partitions.silent_s(self._caller, self.address), handshake_s)

    def down_silent_s(self) -> float:
        return _NEVER_S if self._severed else self._partitions.silent_s(self.address, self._caller)

    def server_notices_s(self) -> float:
        """How long until the server learns that the caller has given up a call."""
        return min(self.up_silent_s(), _SERVER_NOTICES_S)

    def sever(self) -> None:
        """It goes silent for good, as when a phone changes network. Another would work."""
        self._severed = True
        self.ping()

    def ping(self) -> None:
        """Closes the connection when a ping will have gone unanswered, if one will."""
        silent_s = max(self.up_silent_s(), self.down_silent_s())
        if silent_s and self.calls and not (self._pinging or self._never_opens):
            # Any data satisfies the keepalive's own time-out, but the ping must be answered too.
            timeout = "keepalive_timeout_ms" if self.down_silent_s() else "http2.ping_timeout_ms"
            pinged_s = self._plan.random.uniform(0, _CALLER_S["grpc.keepalive_time_ms"])
            noticed_s = pinged_s + _CALLER_S[f"grpc.{timeout}"]
            if silent_s > noticed_s:
                self._pinging = True
                after(noticed_s, self.close)

    def close(self) -> None:
        self.retired = True
        for fail in list(self.calls):
            fail()
