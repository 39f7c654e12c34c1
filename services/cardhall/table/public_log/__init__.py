"""Keeps the public log. A commit only queues what needs a leaf, so no move waits for the tree.

sequencer    turns the queue and the ledger's progress into leaves, and signs checkpoints
tree_store   the leaves, the tree's hashes and its head in the database
read_limit   bounds the time that readers without a token take from live tables
"""
