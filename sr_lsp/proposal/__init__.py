"""What the user is offered: hunks, their reasons and verdicts, and any subset of them."""
