"""The indexes that are derived from the log.

check    compares those of hands with a page of the log, for an audit
rebuild  makes all of them again
"""
