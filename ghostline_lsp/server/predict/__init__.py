"""Inline completion and the next edit, over LSP."""
