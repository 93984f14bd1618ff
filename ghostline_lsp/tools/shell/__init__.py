"""The parts of `run_command` and `run_python`."""
