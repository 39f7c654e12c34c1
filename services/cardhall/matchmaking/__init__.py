"""Matchmaking: rooms, tickets, who sits where, and seeing each offer through.

rooms       rooms, and what a balance can afford; rooms_file reads them
pairing     who joins which table: a pure function
schema      what is stored
floor       the stored tables and seats
tickets     the stored tickets
offers      the stored offers
requests    request ids, which make a retry safe
invitations the codes of private tables
steps       every change of a ticket's or an offer's state
commits     many changes in one commit, and waiting for a change
peers       what is asked of the wallet, the tables and the leaderboard
usher       the job that finds a chair for each ticket
regrouping  the job that brings short tables together
courier     the job that takes each offer to the wallet and the table
box_office  makes and cancels tickets
cashier     takes top-ups and item uses
whereabouts where a player sits and waits
match, lobby, admin    the RPC handlers
metrics, app           the gauges and the wiring
"""
