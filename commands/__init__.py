"""The /scene command: one table drives parsing, permissions, help and the reference."""
