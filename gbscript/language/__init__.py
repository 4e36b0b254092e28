"""YAML with positions, expressions and diagnostics."""
