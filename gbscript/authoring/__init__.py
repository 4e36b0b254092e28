"""Help with writing scripts: starting one, looking at what gbscript sees, and recording play."""
