"""The two proofs, which run nothing: the same compiled program, and the same flow of events."""
