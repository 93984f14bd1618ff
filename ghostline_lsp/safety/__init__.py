"""The gate, the sandbox and secrets."""
