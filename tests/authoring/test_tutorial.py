import re
import textwrap

import pytest

import gbscript
from tests.support.harness import ROOT

SCRIPT = ROOT / "examples/tutorial/tiles.gbs.yaml"


@pytest.mark.realtime
def test_the_tutorials_task_wins(workspace):
    record = gbscript.run(SCRIPT, out=workspace.out, timeout_scale=4)
    assert record.passed, "\n".join(diagnostic.render() for diagnostic in record.diagnostics)
    # The game gives 500 for the level and 10 for each of its 200 seconds that is left.
    assert record.names["score"]["points"] in range(2300, 2500, 10)


def test_the_page_shows_the_whole_script_as_it_is():
    page, script = (ROOT / "docs/authoring.md").read_text(), SCRIPT.read_text()
    assert script in map(textwrap.dedent, re.findall(r"```yaml\n(.*?)```", page, re.DOTALL))
    assert len(script.splitlines()) < 40
