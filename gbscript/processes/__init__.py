"""Launched programs, their logs, and the janitor that ends them."""
