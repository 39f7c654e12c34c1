"""`cardhall rummy`: the solver and the bots' arena.

commands  each command and its options
solving   parses a hand, and solves or scores it
"""

from cardhall.cli.rummy.commands import app

__all__ = ["app"]
