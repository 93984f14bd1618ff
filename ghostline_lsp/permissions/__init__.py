"""The gate that every tool call passes, with its rules, trust and secrets."""
