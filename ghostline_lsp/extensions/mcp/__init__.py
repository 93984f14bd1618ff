"""MCP servers. Only `connection`, `content` and `login` import the SDK, which is slow to load."""
