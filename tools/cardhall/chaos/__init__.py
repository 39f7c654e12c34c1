"""Chaos testing: faults in real processes under load, then checks that nothing was lost.

run           one run, from starting the stack to the findings
bot_load      bots in every game, which record each acknowledgement
faults        kills and freezes of any process
takeover      kills and freezes of a cluster's table processes, with the failover timed
partitions    black holes between a cluster's processes, and silent clients
proxies       the TCP proxies that make those black holes
final_checks  the logs and the ledger, once all bots have left
"""
