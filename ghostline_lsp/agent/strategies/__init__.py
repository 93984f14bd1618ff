"""Plans and audits, built on the one loop."""
