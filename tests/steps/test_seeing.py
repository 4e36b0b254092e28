"""Windows and what is in them, on a real display."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support.harness import own_display

VIEWER = """
import sys, pygame
pygame.display.init()
pictures = [pygame.image.load(path) for path in sys.argv[1:]]
screen = pygame.display.set_mode(pictures[0].get_size())
pygame.display.set_caption("Viewer")
while True:
    screen.blit(pictures[0], (0, 0))
    pygame.display.flip()
    event = pygame.event.wait()
    if event.type == pygame.MOUSEBUTTONDOWN:
        print("click", *event.pos)
    if event.type in (pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN):
        pictures = pictures[1:] or pictures
"""
OPEN = """
- launch: ${python} ${script_dir}/viewer.py ${script_dir}/menu.png ${script_dir}/game.png
- wait_for_window: {title: Viewer, timeout: 40s}
"""


@pytest.fixture
def viewer(workspace):
    """A window that shows a menu, and a game after a key or a click."""
    menu, game = Image.new("RGB", (400, 300), "#203040"), Image.new("RGB", (400, 300), "#203040")
    draw, font = ImageDraw.Draw(menu), ImageFont.load_default(22)
    draw.rectangle((200, 0, 400, 300), "#f0e8d0")
    draw.text((40, 60), "Options", "white", font)
    draw.text((250, 200), "Start", "black", font)
    draw = ImageDraw.Draw(game)
    draw.text((20, 20), "Score 700", "white", font)
    draw.text((20, 120), "twelve pixel line", "white", ImageFont.load_default(12))
    draw.text((20, 220), "7", "white", font)
    draw.polygon([(300, 100), (340, 120), (300, 140)], "#ff8800")
    menu.save(workspace.folder / "menu.png")
    game.save(workspace.folder / "game.png")
    game.crop((295, 95, 345, 145)).save(workspace.folder / "play.png")
    workspace.write(VIEWER, "viewer.py")
    return workspace


def test_text_and_pictures_are_found_read_and_clicked(viewer):
    record = viewer.passes(
        OPEN
        + r"""
- ocr_find: {text: options, as: light, save: found.png}
- click: {text: Start}
- click: {image: play.png}
- assert_log: {regex: '(?s)click (\d+) (\d+).*click (\d+) (\d+)', as: clicks}
- wait_for_pixel: {point: [310, 120], color: "#ff8800"}
- wait_until_still: 50ms
- ocr_find: {regex: 'Score (?P<score>\d+)', as: found}
- ocr_read: {region: [15, 118, 110, 18], as: small}
- ocr_read: {region: [18, 222, 18, 24], as: digit}
- screenshot: game.png
- ocr_find: {image: "${out}/found.png", text: Start, as: dark}
"""
    )
    names = record.names
    start_x, start_y, *play = names["clicks"][0]["groups"]
    assert (250 < start_x < 305, 200 < start_y < 228, play) == (True, True, [320, 120])
    assert (names["dark"]["x"], names["dark"]["y"]) == (start_x, start_y)
    assert 40 < names["light"]["x"] < 125
    assert (names["found"]["score"], names["small"], names["digit"]) == (700, "twelve pixel line", "7")
    assert np.array_equal(Image.open(viewer.out / "game.png"), Image.open(viewer.folder / "game.png"))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("ocr_find: {text: Stars 1, %s}", "for the text 'Stars 1'\nthe nearest text is 'Start'"),
        ("image_find: {path: play.png, %s}", "for the image play.png\nthe best score is 0."),
        ("wait_for_pixel: {point: [1, 1], color: [0, 0, 0], %s}", "for [1, 1] to be #000000\nit is #203040"),
        ("calibrate_lanes: {count: 4, %s}", "for 4 lanes and a judgment line\n"),
    ],
    ids=lambda text: text[:10],
)
def test_a_failed_wait_says_what_it_saw_and_keeps_the_frame_it_judged(viewer, step, message):
    """The picture changes right after the timeout, and that must not be the evidence."""
    steps = OPEN + "- ocr_find: {text: Start, timeout: 40s}\n- " + step % "timeout: 100ms"
    assert message in viewer.fails(f"steps:{steps}\nfinally: [{{press: a}}, {{image_find: play.png}}]")
    (frame,) = viewer.record()["steps"][3]["frames"]
    assert frame["role"] == "judged"
    assert np.array_equal(Image.open(viewer.out / frame["path"]), Image.open(viewer.folder / "menu.png"))


def test_another_language(workspace):
    picture = Image.new("RGB", (300, 60), "white")
    ImageDraw.Draw(picture).text((10, 10), "Größe ändern", "black", ImageFont.truetype("DejaVuSans.ttf", 26))
    picture.save(workspace.folder / "de.png")
    assert workspace.passes("- ocr_read: {image: de.png, language: deu, as: text}").names["text"] == "Größe ändern"
    assert "tesseract-ocr-fin" in workspace.fails("- ocr_read: {image: de.png, language: fin}", code=3)


def test_a_window_partly_off_the_screen_is_clipped_and_regions_outside_it_are_refused(workspace):
    printed = workspace.fails(
        """
        - launch: $PROBE --box -100 600 300 200
        - wait_for_window: {title: Probe, timeout: 40s}
        - wait_for_pixel: {point: [100, 0], color: "#2060c0"}
        - screenshot: clipped.png
        - screenshot: {path: none.png, region: [0, 0, 50, 50]}
        """
    )
    assert Image.open(workspace.out / "clipped.png").size == (200, 120)
    assert "the region [0, 0, 50, 50] is off the 1280x720 screen" in printed


def test_a_missing_window_lists_those_there_are(workspace):
    printed = workspace.fails("""
        - launch: $PROBE Menu
        - wait_for_window: {title: Menu, timeout: 40s}
        - wait_for_window: {title: Game, timeout: 50ms}
    """)
    assert "waited 50ms for a window titled 'Game'\nthe windows are: 'Menu'" in printed


def test_windows_are_told_apart_by_program_class_and_pattern(workspace):
    record = workspace.passes(r"""
        - launch: {command: $PROBE 'Twin 1' --box 10 10 50 50, as: first}
        - launch: {command: "sh -c '$PROBE \"Twin 2\" --box 200 10 50 50 & wait'", as: second}
        - launch: xlogo -geometry 40x40+400+10
        - wait_for_window: {title: Twin, of: second, as: b}
        - wait_for_window: {title: Twin, of: "${first}", as: a}
        - wait_for_window: {regex: 'n [2-9]$', as: c}
        - wait_for_window: {class: XLOGO, as: d}
    """)
    assert [record.names[name]["x"] for name in "abcd"] == [10, 200, 200, 401]


def test_the_wait_goes_on_while_other_windows_come_and_go(workspace):
    workspace.write(
        """
        import time
        from Xlib import display
        screen = display.Display()
        root, until = screen.screen().root, time.monotonic() + 1
        while time.monotonic() < until:
            windows = [root.create_window(0, 0, 9, 9, 0, 0) for _ in range(10)]
            for window in windows:
                window.set_wm_name("passing")
                window.map()
            screen.sync()
            for window in windows:
                window.destroy()
        last = root.create_window(0, 0, 9, 9, 0, 0)
        last.set_wm_name("staying")
        last.map()
        screen.next_event()
        time.sleep(60)
        """,
        "churn.py",
    )
    record = workspace.passes("- launch: ${python} ${script_dir}/churn.py\n- wait_for_window: staying")
    assert record.steps[1]["result"]["title"] == "staying"


def test_the_callers_video_settings_do_not_lead_a_program_astray(viewer):
    env = {"SDL_VIDEODRIVER": "dummy", "WAYLAND_DISPLAY": "wayland-0", "GBSCRIPT_TIMEOUT_SCALE": "4"}
    result = viewer.command("run", viewer.write(OPEN + "- run: sh -c 'test -z \"$WAYLAND_DISPLAY\"'"), env=env)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("depth", [16, 30])
def test_other_colour_depths_are_refused_by_name(workspace, monkeypatch, depth):
    with own_display(workspace.folder, depth=depth) as (address, _):
        monkeypatch.setenv("XAUTHORITY", address.authority)
        assert f"colour depth of {depth} bits" in workspace.fails("- screenshot: a.png", code=3, display=address.name)
