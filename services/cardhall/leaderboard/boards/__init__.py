"""Scores and ranks.

catalogue         which boards there are
periods           days and weeks, in the boards' time zone
scoring           what a hand adds to a score
gains             what a batch of hands adds to each list
period_queue      the second writer, of the boards of days and weeks
score_lists       the stored scores, and the order that breaks ties
excluded_players  takes banned and erased players off the boards, and back on
results           each hand's share of a player's scores, and striking one
ranks             computes a player's rank, and pages of a board
rank_index        the tree that lets `ranks` count in logarithmic time
"""
