"""Whether a candidate does what the original does, and the evidence for it."""
