"""Suggestions while the user types: inline completion, the next edit, and the task that finishes an edit."""
