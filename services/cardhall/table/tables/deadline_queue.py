"""A heap of the tables' next deadlines."""

import heapq

from cardhall.runtime.jobs import Wakeup

_STALE_ENTRIES_MAX = 1_000


class DeadlineQueue:
    """Table ids by deadline. An entry may be early, so a later deadline changes nothing."""

    def __init__(self) -> None:
        self._heap: list[tuple[int, str]] = []
        self._at_ms: dict[str, int] = {}
        #: Set when the earliest time changes.
        self.wakeup = Wakeup()

    def add(self, table_id: str, at_ms: int) -> None:
        if at_ms >= self._at_ms.get(table_id, at_ms + 1):
            return
        self._at_ms[table_id] = at_ms
        if len(self._heap) > 2 * len(self._at_ms) + _STALE_ENTRIES_MAX:
            self._heap = sorted((at, table) for table, at in self._at_ms.items())
        else:
            heapq.heappush(self._heap, (at_ms, table_id))
        if self._heap[0][0] == at_ms:
            self.wakeup.set()

    def remove(self, table_id: str) -> None:
        self._at_ms.pop(table_id, None)

    def earliest_ms(self) -> int | None:
        return self._heap[0][0] if self._heap else None

    def pop(self, now_ms: int) -> str | None:
        while self._heap and self._heap[0][0] <= now_ms:
            at_ms, table_id = heapq.heappop(self._heap)
            if self._at_ms.get(table_id) == at_ms:
                del self._at_ms[table_id]
                return table_id
        return None
