"""SillyTavern's formats. Pure: no I/O, and the clock and chance are passed in."""
