"""Offers. Each is a saga: hold the value in escrow, ask the table, and refund if it refuses.

offer_store        the stored offers and their steps, and the pause for backups
offer_worker       the job that makes each step's call: hold, offer or refund
top_ups_and_items  makes the offers of seated players. `tickets.matcher` makes the buy-ins
"""
