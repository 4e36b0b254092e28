"""How large a script and its data may be. Each limit lies well above real use."""

from gbscript.errors import InvalidInput

SCRIPT_BYTES = 1_000_000
NESTING = 100
"""Levels of YAML lists and mappings, counted through includes."""
NODES = 500_000
"""YAML values once aliases and includes are expanded."""
EXPRESSION_CHARACTERS = 10_000
EXPRESSION_DEPTH = 50
EXPRESSION_TURNS = 1_000_000
"""Turns of comprehensions in one expression."""
VALUE_ITEMS = 2_000_000
"""Items in one value, where five characters of text count as an item."""
NUMBER_BITS = 1024
REGEX_REPEATS = 100_000
"""How often counts such as `{4}`, multiplied together, may demand a part of a regex."""
TABLE_BYTES = 20_000_000
TABLE_ROWS = 250_000
TIMELINE_EVENTS = 500_000


class PastLimit(InvalidInput):
    def __init__(self, what: str, limit: int, unit: str) -> None:
        super().__init__(f"{what} is past the limit of {limit:,} {unit}")
