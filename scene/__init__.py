"""The turn loop, and all that a running scene needs."""
