"""Rummy Classic: 13-card Indian Rummy for points. docs/rummy.md has the rules.

Cards, with no table:
    melds       the deck, jokers, and what a group of cards makes
    scoring     Lives, labels and points of a hand as arranged
    arranging   sorting, and where a drawn or discarded card goes
    notation    cards as people type them
    bits        cards as bits, for the searches
    solver      the arrangement with the fewest points, and the discards that win
    distance    how many cards a hand is from a win, and which cards bring it closer
    hints       the discard to recommend

One hand at a table:
    game        the game interface, which leads to the rest
    settings    a room's figures
    state       the state, and how each event changes it
    decisions   which of the next three decides a command
    turns       dealing, drawing, discarding and dropping
    aids        arranging and hints
    showdown    declaring and the settlement
    checks      the refusals that those three share
    advice      the searches that run before a decision
    prompts     who is asked what, by when
    views       what each viewer may see
    text        events and views for a terminal
"""
