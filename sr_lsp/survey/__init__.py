"""A whole repository without a model: its files, their scores, and what a branch changed."""
