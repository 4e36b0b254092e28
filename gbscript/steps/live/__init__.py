"""The parts of steps that need slow imports. Only a live run loads them."""
