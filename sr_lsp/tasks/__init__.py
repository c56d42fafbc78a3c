"""What binds a rubric to Python code: its measures, its edits and its checks."""
