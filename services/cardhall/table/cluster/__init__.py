"""Several table processes on one database.

leases      which process writes which shard, and takeover when one dies
fencing     stops a commit by a process that has lost its lease
forwarding  passes a call on to the process that holds its table
"""
