"""MaiBot, through its SDK."""
