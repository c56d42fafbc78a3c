"""The worker. It runs in the user's interpreter, so: Python 3.9, and the standard library only.

It is loaded by path under a name of its own, so its imports of itself are relative.
"""
