"""Turn a command's words into an action, and the action's result into a sentence."""
