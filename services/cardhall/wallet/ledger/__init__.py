"""The double-entry ledger.

accounts        the accounts and assets
ledger          posts transfers, and refuses overdrafts
ledger_queries  reads transfers and balances
"""
