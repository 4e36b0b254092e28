"""A script as an environment for agents."""
