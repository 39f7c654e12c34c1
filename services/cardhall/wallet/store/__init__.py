"""Where coins come from. `handlers.store` sells items for them.

purchases   App Store purchases and their refunds
ad_rewards  coins from ads, with a daily cap
coins       credits and debits coins, and keeps track of debt
"""
