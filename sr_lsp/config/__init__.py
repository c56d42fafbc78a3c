"""Settings and rubrics."""
