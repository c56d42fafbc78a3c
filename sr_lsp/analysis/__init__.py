"""The light way in, for hints, hovers and scores. It needs no model and runs no code."""
