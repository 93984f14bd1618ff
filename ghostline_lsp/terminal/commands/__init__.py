"""One module for each subcommand. Its `main` takes the parsed arguments, and returns the exit code."""
