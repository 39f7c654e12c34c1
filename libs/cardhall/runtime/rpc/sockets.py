"""Listening sockets, or one clear line on why there can be none."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from cardhall.runtime.settings import SettingsError, split_address

BACKLOG = 2048
_NOT_ON_THIS_MACHINE = (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT)


def bound_socket(address: str) -> socket.socket:
    with _explained(address):
        return _listen(*split_address(address))


def bindable_hosts(address: str) -> list[str]:
    """Each IP address that the host has on this machine, provided the port is free at them all."""
    host, port = split_address(address)
    bindable: list[str] = []
    with _explained(address):
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        hosts = list(dict.fromkeys(str(place[0]) for *_, place in found))
        for each in hosts:
            try:
                _listen(each, port).close()
                bindable.append(each)
            except OSError as error:
                if error.errno not in _NOT_ON_THIS_MACHINE or (each == hosts[-1] and not bindable):
                    raise
    return bindable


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
