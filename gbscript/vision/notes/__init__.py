"""Notes in motion: from timestamped pictures of a playfield to the moments they reach the line."""
