"""What a server needs to go on where another was killed or closed."""
