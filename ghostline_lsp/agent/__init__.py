"""The loop, and what is built on it: plans, audits and sub-agents."""
