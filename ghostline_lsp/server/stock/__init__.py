"""The interface for an editor with no plugin, in standard LSP."""
