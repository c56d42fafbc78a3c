"""Self-Refine itself. Given a model and a task, it knows nothing of Python or editors."""
