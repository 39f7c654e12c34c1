"""The rules of every game, as pure functions that know no server.

interface   what a game provides and what it is given
chance      all of a hand's randomness, derived from its seed
checks      refusing a move or a setting
cards       how cards are written
registry    the games that this build offers
rummy/, thirty/, trail/   one game each
"""
