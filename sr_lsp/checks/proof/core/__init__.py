"""The trusted part of the proof by flow: whether two functions make the same events.

An event is whatever may run other code or see shared state. `statements` and `expressions` lower a
function to `steps`, and `effects` says which steps are events. `walk` takes both versions from
event to event on unknown `values`, and `join` merges the states that meet, which closes each loop.

It imports nothing else of ours. docs/proof.md lists what it assumes.
"""
