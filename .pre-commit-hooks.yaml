- id: sr-lsp-score
  name: sr-lsp score
  description: Fail if the Python files of a commit score too low. No model is used.
  entry: sr-lsp score --skip-ignored
  args: [--fail-under=0.8]
  language: python
  types: [python]
  require_serial: true
