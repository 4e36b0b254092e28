"""`gbscript check` loads no library for pictures or displays."""

import subprocess
import sys

LIST_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules))
from gbscript.cli.main import main
main()
"""


def test_check_loads_every_step_but_no_library_for_pictures(workspace):
    script = workspace.write("- pres: a")
    result = subprocess.run([sys.executable, "-c", LIST_MODULES, "check", script], capture_output=True, text=True)
    assert "did you mean 'press'?" in result.stderr
    assert set(result.stdout.split()) & {"numpy", "cv2", "PIL", "Xlib"} == set()
