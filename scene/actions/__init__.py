"""Each change that a chat, a page or the command line can ask for, and the table of rights."""
