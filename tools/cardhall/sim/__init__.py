"""The production code of all services under a virtual clock, without threads or sockets.

`run.simulate(seed)` plays one evening in the hall, with faults, and returns what went wrong.

run         one seed, from the first start to the last check
virtual     the event loop, the clock and the randomness that a seed decides
scheduler   programs that share that loop, and stall or die alone
weather     which faults a seed brings, and how often
story       what happened, and which promises were broken
hosts       the five services, restarted when they die
disk        commits that are slow, fail or crash
network     calls and streams that are lost, late or repeated
bus         the same for the bus
storm       faults that last: outages, stalls, full disks, clock jumps
guests      players and spectators, and their whims
staff       the operator, who closes tables and rebuilds leaderboards
closing     the last checks, once the faults have stopped
refolding   what clients saw, against a fresh fold of the logs
model/      what must hold, written without the services' code
"""
