"""The auditor's side of the public log. docs/public-log.md specifies the log.

period        the log's state at both ends of a period
"""
