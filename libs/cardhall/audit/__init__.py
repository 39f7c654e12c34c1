"""Checks what a stack has stored, without trusting it. Nothing here writes to a stack.

archive    where hands, logs and the ledger are read from, near or far
verifying  a whole archive, some of its hands, or files   workers       on every core
stretches  one hand, and what follows it up to the next   report        what was found
referee    decides each record again                      keys          whose signatures count
receipts   a record against what a player sent and saw    failures      what went wrong, and where
hand_file  the exported file                              files         reading JSON as it was saved
replay     a hand from one viewpoint                      readable      messages as plain JSON
ledger     reconciles the wallet with the tables          books         the transfers by themselves
bookings   the transfers that facts call for              facts         facts against the logs
shuffles   tests of the deals                             spreadsheets  CSV
narration  a replay as lines of text
"""
