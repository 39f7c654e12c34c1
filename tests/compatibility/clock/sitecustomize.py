"""Shifts the wall clock of each Python process that has this folder on its PYTHONPATH.

Only `time_ns` moves, which is what the services read. grpcio turns `time.time` into deadlines
for its C core, so that one has to stay true.
"""

import os
import time

_true_time_ns = time.time_ns
_shift_ns = int(os.environ["CLOCK_SHIFT_MS"]) * 1_000_000
time.time_ns = lambda: _true_time_ns() + _shift_ns
