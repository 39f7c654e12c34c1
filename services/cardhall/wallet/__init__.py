"""The wallet service: a double-entry ledger of chips, coins and items, and the store.

handlers/    the gRPC services
ledger/      accounts, and posting and reading transfers
players/     a player's wallet, free chips and history
stakes/      value on its way to, at and back from a table: escrow, refunds, results, payouts
store/       coins from purchases and ads, and debt
providers/   signature checks for Apple, AdMob and the offer wall
idempotency  request ids, which make a retry safe
app, settings, schema, metrics
"""
