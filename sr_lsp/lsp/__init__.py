"""The language server. Nothing outside this package knows the protocol."""
