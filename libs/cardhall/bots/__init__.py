"""Programs that play through the client, and so know only what their own seat is shown.

strategy                how a bot chooses a move
rummy, thirty, trail    each game's strategies
rummy_arena             Rummy strategies head to head, with no services
shopping                buying items and using them, in Suit Trail
runner                  a bot at a table
company                 bots that join players who allow it
exhibition              bots that play so many hands for a spectator, as in the demo
"""
