"""Follows the notes of a lane game from frame to frame, to lock a clock to them or to play them."""
