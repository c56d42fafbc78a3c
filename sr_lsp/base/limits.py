"""The sizes past which sr-lsp refuses at once. docs/settings.md states them."""

FILE_BYTES = 10_000_000
UNIT_LINES = 3000
NESTING = 200
"""Of a unit's syntax tree, in which each `elif` and each `+` of a chain is a level."""
REPLY_CHARACTERS = 500_000
NOTEBOOK_BYTES = 200 * 10**6
"""With its outputs."""
