"""Plays a game unattended, and turns each fault that it finds into a short script."""
