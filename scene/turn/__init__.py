"""A turn, from the move that waits to the stored reply: schedule, plan, prompt, narrate, commit."""
