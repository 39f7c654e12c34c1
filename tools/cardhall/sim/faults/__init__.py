"""Fault injection.

fault_plan  which faults a seed brings, and how often
disk        commits that are slow, fail or crash
network     calls and streams that are lost, late or repeated
bus         the same for messages on the bus
outages     faults that last: kills, stalls, full disks, clock jumps
"""
