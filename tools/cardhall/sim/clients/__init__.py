"""The simulated users.

players   players and spectators, on the real client and bots
operator  closes tables and rebuilds leaderboards
"""
