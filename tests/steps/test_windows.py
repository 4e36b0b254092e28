"""Windows among other windows: covers, pop-ups, dialogs, sizes and closing, with real programs."""

import re
import sys

import numpy as np
import pytest
from PIL import Image
from Xlib import xauth

import gbscript
from gbscript.errors import StepFailure
from gbscript.x11.connection import authority_entry
from gbscript.x11.desktop import Desktop
from gbscript.x11.titles import decode_compound_text
from gbscript.x11.view import BLANK
from tests.support.harness import PROBE, ROOT, SLOW_MACHINE, eventually, probe_events

FORM = f"/usr/bin/python3 {PROBE.with_name('form.py')}"
BLUE, RED = (0x20, 0x60, 0xC0), (0xFF, 0, 0)
RED_PROBE = [sys.executable, str(PROBE), "Cover", "--colour", "ff0000", "--box", "100", "100", "400", "300"]
# SDL's windows have no background, so they keep a cover's pixels until they draw again. This one draws on a key.
LAZY_GAME = """
import pygame
pygame.display.init()
pygame.display.set_caption("Lazy")
screen = pygame.display.set_mode((1000, 600))
pygame.event.set_allowed(None), pygame.event.set_blocked(pygame.WINDOWEXPOSED)
while True:
    if pygame.event.wait().type == pygame.KEYDOWN:
        screen.fill("green"), pygame.display.flip()
"""


@pytest.fixture(scope="module", params=["none", "openbox"])
def shared(request, tmp_path_factory):
    settings = tmp_path_factory.mktemp("windows") / "settings.gbs.yaml"
    settings.write_text(f"display: {{window_manager: {request.param}}}\nsteps: [{{wait: 0s}}]")
    with gbscript.Session(settings.with_name("out"), path=settings, timeout_scale=SLOW_MACHINE) as session:
        yield session


@pytest.fixture
def session(shared):
    """A session whose programs end with the test."""
    yield shared
    shared.context.programs.stop_all()


def open_form(session, closing="quit"):
    session.execute(f"- launch: {FORM} {closing}\n- wait_for_window: Form\n- assert_log: width 260")


def await_window(session, title):
    eventually(lambda: any(window.title == title for window in session.context.desktop.visible()))


def colours(pixels):
    return {colour for _, colour in Image.fromarray(pixels).getcolors()}


def test_another_programs_window_is_neither_seen_nor_clicked(session, tmp_path):
    session.execute(f"- launch: {{command: {sys.executable} {PROBE}, as: probe}}\n- wait_for_window: Probe")
    session.execute([{"launch": {"command": RED_PROBE, "as": "cover"}}])
    await_window(session, "Cover")
    assert colours(session.capture()) == {BLUE}
    session.execute([{"launch": [*RED_PROBE[:2], "Second", *RED_PROBE[3:]]}])
    await_window(session, "Second")
    session.execute('- click: [200, 150]\n- assert_log: {contains: button_up, of: "${probe}"}')
    with pytest.raises(StepFailure, match=r"a click at \[400, 300\] would land on the window '\w+' of another program"):
        session.execute("- click: [400, 300]")
    assert probe_events(session.names["cover"]["log"]) == []


def test_a_window_without_a_background_does_not_keep_a_covers_pixels(session, tmp_path):
    (tmp_path / "lazy.py").write_text(LAZY_GAME)
    session.execute(f"""
- launch: {sys.executable} {tmp_path}/lazy.py
- wait_for_window: Lazy
- press: a
- wait_for_pixel: {{point: [200, 200], color: "#00ff00"}}""")
    session.execute([{"launch": RED_PROBE}])
    eventually(lambda: RED in colours(session.context.desktop.capture(screen=True).pixels[::20, ::20]))
    assert RED not in colours(session.capture()[::10, ::10])


def test_on_a_users_display_a_cover_is_blanked_and_named(users_display, tmp_path):
    address, start = users_display
    desktop = Desktop(address, private=False)
    start([sys.executable, str(PROBE)], tmp_path / "probe.log")
    desktop.choose(eventually(desktop.visible)[0], bool)
    assert desktop.capture().covered is None
    start(RED_PROBE, tmp_path / "cover.log")
    eventually(lambda: len(desktop.visible()) == 2)
    frame = desktop.capture()
    assert colours(frame.pixels[40:, 50:]) == {BLANK}
    assert colours(frame.pixels[:40]) == colours(frame.pixels[:, :50]) == {BLUE}
    assert frame.covered == "the window 'Cover' of another program covers the window 'Probe'"
    with pytest.raises(StepFailure, match="would land on the window 'Cover'"):
        desktop.check_click((200, 200))
    assert desktop.visible()[0].title == "Cover"
    desktop.close()


def test_a_menu_is_part_of_its_window_past_any_edge(session):
    open_form(session)
    size = session.capture().shape
    session.execute("""
- click: {text: Towns}
- click: {text: Warsaw}
- assert_log: chose Warsaw
- press: F3
- ocr_find: {text: Berlin, as: found}
- screenshot: menu.png
- click: {point: "${found}"}
- assert_log: chose Berlin""")
    assert session.names["found"]["x"] < 0 and session.names["found"]["y"] < 0
    session.context.flush()
    assert np.asarray(Image.open(session.context.out / "menu.png")).shape == size


def test_a_modal_dialog_gets_the_keys_until_it_closes(session):
    open_form(session)
    session.execute("""
- press: F2
- ocr_find: Your name
- type: "Ada\\n"
- type: "next\\n"
- assert_log: dialog got Ada
- assert_log: field got next
- press: F2
- ocr_find: Your name
- wait_for_window: Form
- type: "Bob\\n"
- assert_log: dialog got Bob""")


def test_a_dialog_that_gtk_marks_as_modal_gets_the_keys(session):
    session.execute("""
- launch: {command: /usr/games/sgt-fifteen, env: {NO_AT_BRIDGE: 1}}
- wait_for_window: Fifteen
- click: {text: Help}
- click: {text: About}""")
    desktop = session.context.desktop
    eventually(lambda: any(window.modal for window in desktop.visible()))
    session.execute("- wait_for_window: {regex: ^Fifteen}\n- press: Escape")
    eventually(lambda: not any(window.modal for window in desktop.visible()))


def test_resizing_and_fullscreen(session):
    open_form(session)
    session.execute("- resize_window: [1100, 500]\n- assert_log: {contains: width 1100, timeout: 1s}")
    assert session.capture().shape[:2] == (500, 1100)
    for size in (720, 1280), (500, 1100):
        session.execute("- press: F11")
        eventually(lambda size=size: session.capture().shape[:2] == size)
    for size, message in ([20, 300], "become smaller than 100x"), ([2000, 300], "does not fit the 1280x720 screen"):
        with pytest.raises(StepFailure, match=message):
            session.execute([{"resize_window": size}])


def test_a_game_that_starts_in_fullscreen_fills_the_screen(workspace):
    workspace.write(
        """
        import pygame
        pygame.display.init()
        screen = pygame.display.set_mode((320, 180), pygame.FULLSCREEN | pygame.SCALED)
        while True:
            screen.fill("red", (300, 160, 20, 20)), pygame.display.flip(), pygame.event.wait(50)
        """,
        "game.py",
    )
    workspace.passes("""
        - launch: ${python} ${script_dir}/game.py
        - wait_for_window
        - retry: {times: 100, steps: [{wait: 100ms}, {wait_for_pixel: {point: [1270, 710], color: "#ff0000"}}]}
    """)


@pytest.mark.parametrize("closing", ["quit", "status"])
def test_a_program_that_the_script_closed_may_exit(session, closing):
    open_form(session, closing)
    session.execute("- close_window: {as: result}\n- wait: 50ms")
    assert session.names["result"] == {"closed": True}
    assert session.context.programs.latest.code == {"quit": 0, "status": 3}[closing]


def test_a_crash_while_closing_is_a_crash(session):
    open_form(session, "crash")
    with pytest.raises(StepFailure, match="killed by signal 11"):
        session.execute("- close_window")


def test_a_window_that_stays_open(session):
    open_form(session, "refuse")
    with pytest.raises(StepFailure, match="for the window 'Form' to close"):
        session.execute("- close_window: {timeout: 20ms}")
    session.execute("- stop")
    open_form(session, "ask")
    session.execute("- close_window: {as: result}")
    assert session.names["result"] == {"closed": False}


def test_a_window_that_takes_no_request_to_close_is_disconnected(session):
    session.execute(f"- launch: {sys.executable} {PROBE}\n- wait_for_window: Probe\n- close_window\n- wait: 50ms")
    assert session.context.desktop.visible() == []


def test_a_compound_text_title(workspace):
    workspace.passes("""
        - launch: {command: [xterm, -T, "Игра é Ωμ łó 日本語 한글 ♪"], env: {LC_ALL: C.UTF-8}}
        - wait_for_window: Игра é Ωμ łó 日本語 한글 ♪
    """)


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (b"\x1b%/1\x80\x88koi8-r\x02\xe9!", "И!"),
        (b"a\x1b-~\xe9", "a\ufffd"),
        (b"\x1b%G\xd0", "\ufffd"),
        (b"\x1b", "\x1b"),
    ],
)
def test_compound_text_that_is_rare_or_broken(data, text):
    assert decode_compound_text(data) == text


def test_a_cookie_for_any_host(users_display, workspace, monkeypatch):
    address, _ = users_display
    ((_, _, _, scheme, cookie),) = xauth.Xauthority(address.authority).entries
    wild = workspace.folder / "docker.xauth"
    wild.write_bytes(authority_entry(0xFFFF, b"elsewhere", address.name[1:].encode(), scheme, cookie))
    monkeypatch.setenv("XAUTHORITY", str(wild))
    workspace.passes(
        "- launch: stdbuf -oL xev\n- wait_for_window\n- press: a\n- assert_log: KeyPress", display=address.name
    )


def test_a_program_gets_an_openal_device(workspace, monkeypatch):
    monkeypatch.delenv("ALSOFT_DRIVERS", raising=False)
    program = "import ctypes; assert ctypes.CDLL('libopenal.so.1').alcOpenDevice(None)"
    workspace.passes(f'- run: ["${{python}}", -c, "{program}"]')


@pytest.mark.parametrize(
    "script",
    re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/input.md").read_text(), re.DOTALL),
    ids=lambda script: script[:40],
)
def test_the_scripts_of_the_manual(workspace, script):
    workspace.passes(script)


LATE = """
import time, pygame
pygame.display.init()
pygame.display.set_caption("Late")
screen = pygame.display.set_mode((200, 100), pygame.RESIZABLE)
width, due = 200, 0
while True:
    if pygame.event.get(pygame.VIDEORESIZE):
        due = time.monotonic() + 0.4
    pygame.event.clear()
    width = screen.get_width() if time.monotonic() > due else width
    screen.fill("navy")
    screen.fill("red", (width - 40, 20, 20, 20))
    pygame.display.flip()
    time.sleep(0.01)
"""


def test_the_step_after_a_resize_sees_the_new_layout_of_a_program_that_draws_late(workspace):
    workspace.write(LATE, "late.py")
    record = workspace.passes("""
        clock: virtual
        steps:
          - launch: ${python} ${script_dir}/late.py
          - wait_for_window: Late
          - wait_for: {color: "#ff0000"}
          - resize_window: [400, 100]
          - wait_for: {color: "#ff0000", as: button}
    """)
    assert record.names["button"]["box"] == [360, 20, 20, 20]
