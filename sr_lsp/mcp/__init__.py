"""The server for coding agents. Only this package speaks the Model Context Protocol."""
