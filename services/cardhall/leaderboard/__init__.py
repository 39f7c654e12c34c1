"""Boards, ratings and statistics, all projected from the tables' facts.

Pure:     scoring (what a hand does to a score), periods (days and weeks), boards (which there are),
          plackett_luce (what a hand does to a rating)
Stored:   inbox (hands not yet counted), ladders and spans (sorted scores, and ranks in logarithmic
          time), ratings, statistics, rebuilding, schema
Writing:  projector (counts the inbox in batches)
Reading:  standings (a board in one period), handlers, admin
Wiring:   app, offline (a rebuild with no stack running)
"""
