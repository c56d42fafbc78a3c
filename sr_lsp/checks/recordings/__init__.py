"""Real calls that `sr-lsp record` has kept. Only a worker ever loads one."""
