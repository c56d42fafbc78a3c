"""Rubrics on disk: finding them, extending one by another, and checking the result."""
