"""Commands for a stack's secrets, tokens and keys.

secrets  makes every secret ahead of the first start
token    makes a token for an auditor or an operator
keys     lists and rotates the keys that seal hands
"""
