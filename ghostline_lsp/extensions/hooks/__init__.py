"""Hooks: commands that run at fixed points of a run, in the form that Claude Code gave them."""
