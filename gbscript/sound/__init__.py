"""The games' sound: the private server that records it, and the search for a sound in the recording."""
