"""The user's files: reading, walking and writing them, and what git says of them."""
