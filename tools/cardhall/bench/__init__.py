"""The load test behind `cardhall bench`. docs/performance.md has the method.

wire      one Play stream on its own connection, at a fraction of grpcio's cost
player    a player who follows the events and answers each prompt
pacing    when a table may move: held, flat out or on a schedule
crowd     signs the players in, seats them and directs all their tables
tally     what the players counted
machine   cores, the disk, and what processes use
stores    what the services have stored, and how far the consumers are behind
window    the measured seconds, and their figures
run       the whole test, from an empty stack to the report
"""
