"""What runs inside the user's own command under `sr-lsp record`. It must change nothing there."""
