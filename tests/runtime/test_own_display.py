"""`--display`: a desktop that other programs share."""

import sys

from gbscript.x11.connection import Connection
from gbscript.x11.windows import Windows
from tests.support.harness import PROBE, eventually, probe_events


def test_input_stops_when_the_window_loses_the_focus(workspace, users_display):
    address, start = users_display
    start([sys.executable, str(PROBE), "Mail", "--box", "400", "300", "400", "300"], workspace.folder / "mail.log")
    start([sys.executable, str(PROBE), "Game"], workspace.folder / "game.log")
    windows = Windows(Connection(address))
    mail = eventually(lambda: next((window for window in windows.visible() if window.title == "Mail"), None))
    script = workspace.write("""
        - wait_for_window: {title: Game, timeout: 60s}
        - repeat: {times: 20000, steps: [{press_at: {at: "${index * 2}ms", key: a, hold: 1ms}}]}
    """)
    with workspace.start("run", script, "--display", address.name, env={"XAUTHORITY": address.authority}) as run:
        eventually(lambda: probe_events(workspace.folder / "game.log"), 60)
        windows.focus(mail.id)
        assert "the window lost the focus or closed" in run.communicate()[1]
    assert run.returncode == 1
    assert "key_down" not in (workspace.folder / "mail.log").read_text()


def test_input_stops_when_the_window_closes(workspace, users_display):
    address, start = users_display
    start([sys.executable, str(PROBE), "Mail", "--box", "0", "0", "800", "600"], workspace.folder / "mail.log")
    eventually(lambda: "mapped" in (workspace.folder / "mail.log").read_text())
    start([sys.executable, str(PROBE), "Game", "--quit-on", "q"], workspace.folder / "game.log")
    steps = "- wait_for_window: {title: Game, timeout: 60s}\n- type: q" + "a" * 3000
    assert "closed" in workspace.fails(steps, display=address.name)
    assert "key_down" not in (workspace.folder / "mail.log").read_text()


def test_the_callers_display_is_left_alone_unless_it_is_named(workspace, users_display):
    address, start = users_display
    start([sys.executable, str(PROBE), "Mail", "--box", "0", "0", "800", "600"], workspace.folder / "mail.log")
    eventually(lambda: "mapped" in (workspace.folder / "mail.log").read_text())
    result = workspace.command("run", workspace.write("- press: a\n- click: [5, 5]"), env=address.environment)
    assert result.returncode == 0
    assert probe_events(workspace.folder / "mail.log") == []


def test_the_private_display_admits_nobody_without_its_cookie(workspace):
    connect = "from Xlib.display import Display; import os; Display('unix/' + os.environ['DISPLAY'])"
    record = workspace.passes(f"""
        - run: ["${{python}}", -c, "{connect}"]
        - run: {{command: ["${{python}}", -c, "{connect}"], env: {{XAUTHORITY: /nowhere}}, codes: 1, as: stranger}}
    """)
    assert "Authorization required" in record.names["stranger"]["output"]
