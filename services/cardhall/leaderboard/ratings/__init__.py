"""Skill ratings.

plackett_luce  how one hand changes ratings: a pure function
rating_store   the stored ratings, and re-rating after a late hand
"""
