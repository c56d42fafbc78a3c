"""The model that needs no account: its weights, and the process that runs them."""
