"""Free ports on loopback."""

import secrets
from contextlib import suppress

from cardhall.runtime.rpc.sockets import bound_socket
from cardhall.runtime.settings import SettingsError

# Below the range that the system hands to outgoing connections, one of which could otherwise take
# a service's port while it restarts.
_FIRST, _COUNT = 10_000, 22_000
_TRIES = 200


class Ports:
    """Hands out addresses, never the same one twice."""

    def __init__(self) -> None:
        self._given: set[int] = set()

    def exactly(self, port: int) -> str:
        """0 means any."""
        if port == 0:
            return self.free()
        if port in self._given:
            raise SettingsError(f"port {port} is wanted twice. Choose another.")
        bound_socket(address := f"127.0.0.1:{port}").close()
        self._given.add(port)
        return address

    def free(self, preferred: int = 0) -> str:
        for _ in range(_TRIES):
            with suppress(SettingsError):
                return self.exactly(preferred or _FIRST + secrets.randbelow(_COUNT))
            preferred = 0
        raise SettingsError("cannot find a free port on 127.0.0.1")
