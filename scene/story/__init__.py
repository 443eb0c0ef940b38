"""A scene, its turns, their state and the timeline."""
