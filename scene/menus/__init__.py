"""The choices and forms that a reply offers, and what a player's words mean while they stand."""
