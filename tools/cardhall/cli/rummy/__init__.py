"""`cardhall rummy`

commands  each one's options
solving   one typed hand, and its answer
"""

from cardhall.cli.rummy.commands import app

__all__ = ["app"]
