"""Mechanical changes that keep every operation in order. `catalog.py` is the way in.

Nothing here is trusted: what a move makes is checked like any other rewrite.
"""
