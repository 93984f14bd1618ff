"""What users add: prompts, their own tools, MCP servers and plugins."""
