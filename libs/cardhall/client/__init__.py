"""A client for the gateway. docs/clients.md is its manual; only the names below are public.

client     connecting, signing in, getting a seat, and every service's calls
dialling   the connection, with or without TLS
tickets    from asking for a seat to having one
table      one table as this player sees it: updates, turns and moves
seat       what the client does at a table without being asked
stream     the play stream, which reconnects and resumes
session    tokens, and the channel that puts them on calls
retries    asking again until there is an answer
entropy    the player's share in each shuffle
receipts   what the player sent and saw, kept for an audit
"""

from cardhall.client.client import Client, connect
from cardhall.client.dialling import dial
from cardhall.client.follower import Acknowledgement
from cardhall.client.table import Table, Turn
from cardhall.refusals import Reason, Refused

__all__ = ["Acknowledgement", "Client", "Reason", "Refused", "Table", "Turn", "connect", "dial"]
