"""Targets: what a step can look for, how each kind is found, and the wait for one."""
