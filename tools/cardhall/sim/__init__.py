"""Deterministic simulation: all services under a virtual clock, without threads or sockets.

`run.simulate(seed)` plays games under injected faults, and returns the promises that were broken.

run            one seed, from the first start to the last check
virtual        the virtual event loop, seeded randomness and threadless SQLite
scheduler      simulated processes that share that loop, and stall or die alone
hosts          the five services, restarted when they die
trace          the log of a run, and its violations
decryption     stored records as plain bytes, for the model
final_checks   balances, statistics and the audit, once the faults have stopped
update_checks  what clients saw, against a fresh fold of the logs
clients/       simulated players and an operator
faults/        fault injection: disk, network, bus, games and outages
model/         what must hold, written without the services' code
"""
