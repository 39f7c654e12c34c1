"""Serves an rpc.Server over gRPC, with health checks and reflection."""

import asyncio
import errno
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import partial

from cardhall.runtime import rpc
from cardhall.runtime.http2.frames import WINDOW_DEFAULT
from cardhall.runtime.http2.server import BACKLOG, Listener
from cardhall.runtime.rpc.grpc_call import Call, Desk
from cardhall.runtime.rpc.grpc_standard import StandardServices
from cardhall.runtime.settings import SettingsError, split_address

_STOP_GRACE_S = 0.5
_STREAM_WINDOW_MAX = 4 << 20
_NOT_ON_THIS_MACHINE = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


@asynccontextmanager
async def serve_grpc(
    server: rpc.Server,
    address: str,
    *,
    request_bytes_max: int,
    ready: Callable[[], bool] = lambda: True,
    tls: ssl.SSLContext | None = None,
) -> AsyncIterator[int]:
    """Yields the port, which the system picks if the address has 0."""
    routes = StandardServices([each.full_name for each in server.services], ready).routes()
    for service in server.services:
        routes |= {method.path: (server, method) for method in rpc.methods_of(service)}
    desk = Desk(routes, request_bytes_max)
    window = min(max(request_bytes_max, WINDOW_DEFAULT), _STREAM_WINDOW_MAX)
    listener = Listener(partial(Call, desk), window)
    sockets = _bound_sockets(address)
    port = sockets[0].getsockname()[1]
    try:
        await listener.start(sockets, tls)
        yield port
    finally:
        await listener.stop(_STOP_GRACE_S)
        if desk.tasks:  # they are cancelled, and tidy up
            await asyncio.wait(desk.tasks, timeout=_STOP_GRACE_S)


def bound_socket(address: str) -> socket.socket:
    """A listening socket, or one clear line on why there is none."""
    with _explained(address):
        return _listen(*split_address(address))


def _bound_sockets(address: str) -> list[socket.socket]:
    """One for each address of the host, since a client may try only one of them."""
    host, port = split_address(address)
    sockets: list[socket.socket] = []
    with _explained(address), ExitStack() as opened:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        hosts = list({str(place[0]): None for *_, place in found})
        for each in hosts:
            try:
                sockets.append(opened.enter_context(_listen(each, port)))
                port = sockets[0].getsockname()[1]
            except OSError as error:
                if error.errno not in _NOT_ON_THIS_MACHINE or (each == hosts[-1] and not sockets):
                    raise
        opened.pop_all()
    return sockets


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = host == "::" and socket.has_dualstack_ipv6()
    return socket.create_server((host, port), family=family, backlog=BACKLOG, dualstack_ipv6=both)


@contextmanager
def _explained(address: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0].lower()
        raise SettingsError(f"cannot listen on {address}: {cause}. Choose another port.") from error
    except UnicodeError as error:
        raise SettingsError(f"cannot listen on {address}: that is no host's name.") from error
