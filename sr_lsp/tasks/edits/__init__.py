"""From a model's reply to a draft: typed edits, and whole rewrites."""
