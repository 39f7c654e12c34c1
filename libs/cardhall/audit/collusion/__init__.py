"""Ranks pairs and groups of players by signs of collusion. A rank is evidence, not a verdict.

counts      sums up hands by pair of players
evidence    compares a pair or a group with everybody else
ranking     finds the pairs and groups with the most evidence
tails       how unlikely a count is
"""
