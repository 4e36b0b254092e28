"""The built-in steps, one module for each family."""
