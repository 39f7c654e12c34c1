"""Suit Trail: one player lays a trail of cards and clears groups. docs/suit-trail.md has the rules.

game       the class that implements the game interface
settings   a room's defaults and limits
board      cells, neighbours, groups and points
state      a run, and how each event changes it
moves      which commands are legal
turns      the events that follow from the deal and from a legal move
views      what each viewer may see
narration  events and views as text for a terminal
"""
