"""How a bot chooses a move."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

#: Given its own seat's view and the legal moves of an open prompt, returns the move to send.
#: It keeps no memory, so it knows nothing that the view does not show.
Strategy = Callable[[Any, Sequence[Any], Random], Any]
