"""The story as a tree of turns that never change, and the ways to move about in it."""
