"""A suite's index stays true when its scripts are run again."""

import re

import gbscript
from gbscript.report.index import read_index
from gbscript.report.page import write_report


def shown(folder):
    """Returns the verdict at the top of an index, and the state of each script that the index links to."""
    page = (folder / "index.html").read_text()
    rows = re.findall(r'<article class="script (\w+)">.*?href="\./([^"]*)report.html"', page, re.DOTALL)
    return re.search(r'id="verdict">(\w+)', page)[1], {link.rstrip("/"): state for state, link in rows}


def test_a_script_that_is_run_again_changes_its_row_and_links_back(workspace):
    out = workspace.out
    a, b, _ = (workspace.write("- say: fine", f"s/{name}.gbs.yaml") for name in "abc")
    assert workspace.command("run", "s", "--out", out, "--jobs", 2).returncode == 0
    assert shown(out) == ("passed", dict.fromkeys("abc", "passed"))

    a.write_text("- assert: ${1 > 2}")
    gbscript.run(a, out=out / "a")
    assert shown(out) == ("failed", {"a": "failed", "b": "passed", "c": "passed"})
    assert "a shows a later run" in (out / "index.html").read_text()
    assert all('href="../index.html"' in (out / name / "report.html").read_text() for name in "abc")

    a.write_text("- say: mended")
    gbscript.run(a, out=out)
    write_report(out / "a")  # an older run does not take its row back
    assert shown(out) == ("passed", {"": "passed", "b": "passed", "c": "passed"})
    assert 'href="index.html"' in (out / "report.html").read_text()

    gbscript.run(workspace.write("- assert: ${1 > 2}"), out=out / "stranger")
    assert shown(out)[0] == "passed" and "index.html" not in (out / "stranger/report.html").read_text()

    workspace.command("run", a, b, "--out", out, "--jobs", 2)
    index = read_index(out)
    assert [[case.name for case in cases] for cases in (index.cases, index.earlier)] == [["a", "b"], ["c"]]
    (out / "b/report.html").unlink()
    assert workspace.command("report", out / "b").stdout == "out/b/report.html\n"
    assert shown(out) == ("passed", dict.fromkeys("abc", "passed"))
