"""Backups. One is a folder of SQLite files, whichever engine it came from or goes to.

taking        backs up a running or stopped stack
restoring     restores a backup, or moves a data folder to PostgreSQL
pause_offers  keeps offers out of flight while the snapshots are taken
manifest      the list of a backup's files, with their checksums
rows          copies rows from one engine to the other
stores        finds each service's database
keys          copies the secrets, which are kept apart
"""
