"""Keeping keys and passwords from the model: the files that hold them, their values, and our own."""
