"""Compare an old tree of files with a new one, each among its own files."""
