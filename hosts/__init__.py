"""The outside: MaiBot's SDK, an OpenAI-compatible endpoint and MCP."""
