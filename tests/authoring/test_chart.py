from gbscript.authoring.chart import draw_lanes
from gbscript.timeline.events import key_press


def test_presses_and_holds_are_drawn_and_an_overlap_is_warned_of(workspace):
    script = workspace.write("""
        - run: {command: date, as: date}
        - press_at: {at: 0s, key: d, hold: 1s}
        - press_at: {at: 500ms, key: d}
        - press_at: {at: 1s, key: space, hold: 300ms}
        - screenshot: {at: 1.5s, path: a.png}
        - press_at: {at: "${date.code}s", key: k}
        """)
    result = workspace.command("run", "--dry-run", "--lanes", script, env={"COLUMNS": "50"})
    assert result.stdout.splitlines()[-7:] == [
        "  a column is 100 ms: o once, 2-9 or * more often, = held",
        "",
        "              |0s       |1s",
        "           d  o===.o..........",
        "       space  ..........o==...",
        "  screenshot  ...............o",
        "  not drawn: 1 event whose time only a live run can know",
    ]
    assert "the holds overlap" in result.stderr


def test_a_long_timeline_wraps_and_loses_no_press():
    events = [event for n in range(3000) for event in key_press("dfjk"[n % 4], n * 0.05)]
    lines = list(draw_lanes(events, 80))
    cells = "".join(line[5:] for line in lines[1:] if "|" not in line)
    assert max(map(len, lines)) <= 80 and len(lines) < 80
    assert sum(1 if cell == "o" else int(cell) for cell in cells if cell not in ".=") == 3000
