"""Everything that lasts, in SQLite."""
