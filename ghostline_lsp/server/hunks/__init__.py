"""Pending hunks in the editor: drawn by a plugin, or as hints with code actions."""
