"""Scripts around game.py."""

import json
import sys
import textwrap
from pathlib import Path

GAME = [sys.executable, str(Path(__file__).with_name("game.py"))]


def script(plan, steps="", top="clock: virtual", wrapper=(), **launch):
    launch = json.dumps({"command": [*wrapper, *GAME, *plan.split()], **launch})
    steps = textwrap.indent(textwrap.dedent(steps).strip("\n"), "  ")
    start = f"{top}\nsteps:\n  - launch: {launch}\n  - wait_for_window: {{timeout: 40s}}\n"
    return f"{start}  - wait_for: {{color: '#00ff00', timeout: 40s}}\n{steps}\n"


def fault_of(workspace, text):
    """The fault's kind and signature."""
    printed = workspace.fails(text)
    fault = workspace.record()["error"].get("fault")
    assert fault, printed
    return fault["kind"], fault["signature"]
