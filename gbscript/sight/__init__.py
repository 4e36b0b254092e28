"""Watching a live playfield: joins captures, note tracking and the dispatcher."""
