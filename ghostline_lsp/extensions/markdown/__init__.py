"""Skills, commands, sub-agents and rules, in the Markdown files that other agents read too."""
