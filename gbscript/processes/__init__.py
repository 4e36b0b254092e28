"""Launched programs, their logs, their faults, and the keepers that end them."""
