"""The edit path against simulated editors, on a clock of its own. The benchmarks use it too."""
