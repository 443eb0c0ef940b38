"""Models that are called directly, through the OpenAI and Anthropic SDKs."""
