"""Tools and resources of MCP servers. Only `connection` imports the SDK."""
