"""The auditor's side of the public log. docs/public-log.md specifies the log.

extension     the entry point: checks that a stack's data extends a saved checkpoint
history       reads the stored leaves, and finds a saved checkpoint among them, across restores
leaf_index    a checkpoint's leaves in a temporary database, so that memory stays flat
recomputing   computes each leaf again from the tables' logs and the ledger
watching      follows a log's checkpoints, and keeps the evidence of a fork
hand_proofs   the inclusion proof that goes with an exported hand
saved_files   reads saved checkpoints and leaves, however an editor has saved them
period        the log's state at both ends of a period
"""
