"""Outside tools, over MCP."""
