"""Gamepads without a kernel device: their controls, the sink that moves them, and the library that presents them."""
