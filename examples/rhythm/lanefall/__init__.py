"""Lanefall, the lane game that game.py runs."""
