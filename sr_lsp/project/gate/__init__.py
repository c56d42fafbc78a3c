"""The one gate for all that is sent to a model, or written to a report, a log or a test."""
