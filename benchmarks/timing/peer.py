"""peer.py TOOL KEYS GAP HOLD sends keys with another tool, on absolute deadlines, and prints its zero."""

import subprocess
import sys
import time
from collections.abc import Callable


def sleep_until(moment: float) -> None:
    time.sleep(max(0, moment - time.monotonic() - 0.0003))
    while time.monotonic() < moment:
        pass


def down_and_up(tool: str) -> tuple[Callable[[], object], Callable[[], object]]:
    if tool == "pyautogui":
        import pyautogui

        pyautogui.PAUSE, pyautogui.FAILSAFE = 0, False
        return lambda: pyautogui.keyDown("a"), lambda: pyautogui.keyUp("a")
    if tool == "pynput":
        from pynput.keyboard import Controller

        keyboard = Controller()
        return lambda: keyboard.press("a"), lambda: keyboard.release("a")
    return lambda: subprocess.run(["xdotool", "key", "--delay", "0", "a"], check=True), lambda: None


def main(tool: str, keys: int, gap: float, hold: float) -> None:
    down, up = down_and_up(tool)
    zero = time.monotonic() + 0.1
    for index in range(keys):
        sleep_until(zero + index * gap)
        down()
        sleep_until(zero + index * gap + hold)
        up()
    print(zero)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), float(sys.argv[3]), float(sys.argv[4]))
