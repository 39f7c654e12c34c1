"""`cardhall admin`

commands  each one's options
door      reaching the gateway as an operator
errands   what takes more than one call
display   what they print
"""

from cardhall.cli.admin.commands import app

__all__ = ["app"]
