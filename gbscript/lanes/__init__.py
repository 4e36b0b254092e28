"""Everything about lane games: finding the lanes, tracking notes, and the steps built on both."""
