"""Backups. One is a folder of SQLite files, whichever engine it came from or goes to.

taking     a backup of a running or stopped stack     stillness  no offer in flight meanwhile
restoring  a backup, or a move to PostgreSQL          manifest   what a whole backup holds
stores     where each service's data is               rows       from one engine to the other
keys       the secrets, which are kept apart
"""
