import socket
import threading
from contextlib import contextmanager

import pytest


@contextmanager
def no_threads_or_sockets():
    def forbidden(*arguments, **options):
        raise AssertionError("the simulator has no threads and no sockets")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threading.Thread, "start", forbidden)
        patch.setattr(socket.socket, "__init__", forbidden)
        yield
