"""Commands about what changed in the files: pending hunks, undo and git."""
