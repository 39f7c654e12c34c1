"""Searches over a Rummy hand. They are given cards, and know no table.

search     the arrangement with the fewest points, and the discards that win
distance   how many cards a hand is from a win, and which cards bring it closer
hints      the discard to recommend
bits       cards as bit masks, on which the searches work
"""
