"""Finding files, text and symbols in the project."""
