"""Suit Trail: one player lays a trail of cards and clears groups. docs/suit-trail.md has the rules.

board      cells, neighbours, groups and points
state      a run, and how each event changes it
moves      which commands are legal
runs       what follows from the deal and from a legal move
narration  events and views as text for a terminal
game       all of that behind the game interface
"""
