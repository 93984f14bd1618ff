"""The language server. Nothing below this package knows LSP."""
