"""Twenty small coding tasks, to measure a model through the language server. See README.md."""
