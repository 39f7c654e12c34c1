"""Fault injection.

fault_plan   which faults a seed brings, and how often
disk         commits that are slow, fail or crash
network      who listens where, and channels that fail over
partitions   paths that go silent, in one direction or both
connections  when gRPC's keepalive pings notice that
calls        calls and streams that are lost, late or repeated
bus          the same for messages on the bus
games        games that raise, or overdraw a stack
outages      faults that last: kills, stalls, partitions, full disks, clock steps
"""
