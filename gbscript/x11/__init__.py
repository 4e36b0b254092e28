"""The X server, its windows, keyboard and pixels."""
