"""What the user is offered: a proposal in hunks, and the report of a run."""
