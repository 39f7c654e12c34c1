"""`cardhall admin`: operators' commands, sent through a gateway.

commands    each command and its options
connection  connects to the gateway as an operator
workflows   the operations that take several calls
display     formats the results, as text and as JSON
"""

from cardhall.cli.admin.commands import app

__all__ = ["app"]
