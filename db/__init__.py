"""SQLite storage: migrations and one module a subject. The only SQL."""
