"""What can be measured about code without a model and without running it."""
