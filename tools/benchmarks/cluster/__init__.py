"""What a hand and a seat cost the wallet, matchmaking and the leaderboard on PostgreSQL.

__main__   the command, and the arithmetic of docs/performance.md
loads      the load on each service
meter      CPU time, and the time and round trips of the writers
stand_ins  the peers of the service that is being measured
"""
