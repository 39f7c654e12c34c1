"""A cache with a bound on its entries, for keys that clients choose."""

from collections import OrderedDict
from typing import TypeVar

V = TypeVar("V")

ENTRIES_MAX = 50_000


class BoundedCache(OrderedDict[str, V]):
    """A dict that evicts its oldest key once it holds more than `ENTRIES_MAX`."""

    def __setitem__(self, key: str, value: V) -> None:
        super().__setitem__(key, value)
        if len(self) > ENTRIES_MAX:
            self.popitem(last=False)
