"""Tools that the user writes, a Python file each."""
