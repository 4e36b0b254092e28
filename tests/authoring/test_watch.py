from pathlib import Path

from gbscript.x11.desktop import Desktop
from tests.support.harness import eventually

SCRIPT = """
    display: {size: 400x300}
    steps:
      - launch: $PROBE --colour ff8000
      - wait_for_window: Probe
      - press: a
      - assert_log: key_up
      - assert_log: {path: ../seen.txt, contains: seen, timeout: 60s}
    """


def test_the_private_display_shows_in_a_window(workspace, users_display):
    address = users_display[0]
    desktop = Desktop(address, private=False)
    run = workspace.start("run", workspace.write(SCRIPT), "--watch", "--out", "out", env=address.environment)
    try:
        (window,) = eventually(desktop.visible)
        assert "gbscript" in window.title
        eventually(lambda: list(desktop.capture().pixels[window.box.y + 100, window.box.x + 100]) == [255, 128, 0])
        command = Path(f"/proc/{window.pid}/cmdline").read_text()
        assert "-nolisten\0tcp" in command and "-auth" in command and address.authority not in command
    finally:
        workspace.write("seen\n", "seen.txt")
        printed = run.communicate(timeout=90)
    assert run.returncode == 0, printed
    eventually(lambda: not desktop.visible())
    desktop.close()


def test_without_a_desktop_it_says_so(workspace):
    result = workspace.command("run", workspace.write(SCRIPT), "--watch")
    assert result.returncode == 3 and "DISPLAY is not set" in result.stderr
