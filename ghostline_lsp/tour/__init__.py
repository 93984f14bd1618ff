"""A first run on a sample project."""
