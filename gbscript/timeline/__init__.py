"""Events, their compiler and the real-time dispatcher."""
