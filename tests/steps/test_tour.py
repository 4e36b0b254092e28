"""The teaching scripts drive programs that we did not write."""

import pytest

import gbscript
from tests.support.harness import ROOT, SLOW_MACHINE


def tour(workspace, name, **variables):
    script = ROOT / f"examples/tour/{name}.gbs.yaml"
    record = gbscript.run(script, out=workspace.out, variables=variables, timeout_scale=SLOW_MACHINE)
    assert record.passed, record.data["error"]
    return record


@pytest.mark.parametrize(
    ("layout", "manager"),
    [("us", "none"), ("de", "openbox"), ("fr", "none"), ("ru", "none"), ("us(dvorak)", "openbox")],
)
def test_xterm_gets_exactly_the_text(workspace, layout, manager):
    text = "<a> yz@ `^~|\\ (007) żółw ÀÉ ß €"
    tour(workspace, "xterm", layout=layout, window_manager=manager, text=text)
    assert (workspace.out / "typed.txt").read_text() == text + "\n"


def test_more_foreign_characters_than_spare_keycodes(workspace):
    text = "съешь же ещё этих мягких французских булок ΑΒΓ 谱面"
    tour(workspace, "xterm", text=text)
    assert (workspace.out / "typed.txt").read_text() == text + "\n"


@pytest.mark.parametrize("manager", ["none", "openbox"])
def test_xcalc_adds(workspace, manager):
    assert tour(workspace, "xcalc", window_manager=manager).steps[-1]["result"]["text"] == "793"


@pytest.mark.parametrize("manager", ["none", "openbox"])
def test_pacman_scores(workspace, manager):
    assert tour(workspace, "pacman", window_manager=manager).names["score"]["points"] % 10 == 0
