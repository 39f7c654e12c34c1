from contextlib import contextmanager

import pytest

from cardhall.refusals import Refused
from cardhall.runtime.rpc import reason_name


@contextmanager
def refused(reason, saying=None):
    """`with refused("TABLE_FULL", "no free chair"):`"""
    with pytest.raises(Refused, match=saying) as caught:
        yield caught
    assert reason_name(caught.value.reason) == reason, caught.value.message
