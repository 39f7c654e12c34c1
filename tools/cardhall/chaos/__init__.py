"""Faults done to real processes under load, and the search for what they cost.

run      one run, from starting the stack to the findings
crowd    bots in every game, who remember each acknowledgement
faults   kills and freezes of any process       takeover  of a table process in a cluster, timed
inquest  what the logs and the ledger say once all have gone home
"""
