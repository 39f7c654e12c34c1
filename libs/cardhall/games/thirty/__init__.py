"""Thirty Point: three players race to 30 in one suit. docs/thirty-point.md has the rules.

game       the class that implements the game interface
settings   a room's defaults and limits
state      where the cards are, and how each event moves them
moves      which commands are legal, and what the table plays for an absent player
turns      the events that follow from the deal and from a legal move
views      what each viewer may see
narration  events and views as text for a terminal
"""
