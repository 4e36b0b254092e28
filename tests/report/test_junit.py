"""JUnit files, as junitparser reads them."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from junitparser import Error, Failure, JUnitXml

from gbscript.errors import MachineError
from gbscript.language.diagnostics import Diagnostic
from gbscript.report.cases import Case, Verdict
from gbscript.report.junit import write_junit
from gbscript.report.wording import printable


def test_a_run_whose_log_holds_every_byte(workspace):
    workspace.write("import sys; sys.stdout.buffer.write(bytes(range(256)) + b'<a>]]> end')", "noise.py")
    script = workspace.write("- run: ${python} ${script_dir}/noise.py\n- assert: ${1 > 2}")
    assert workspace.command("run", script, "--junit", "deep/junit.xml").returncode == 1
    xml = JUnitXml.fromfile(str(workspace.folder / "deep/junit.xml"))
    assert (xml.tests, xml.failures, xml.errors) == (1, 1, 0)
    [[case]] = xml
    [failure] = case.result
    assert isinstance(failure, Failure) and failure.message == "${1 > 2} is false"
    assert "test.gbs.yaml:2:3" in failure.text and case.time > 0
    assert "\\x00\\x01\\x02" in case.system_out and case.system_out.endswith("<a>]]> end")


@given(st.text(st.characters(exclude_categories=()) | st.sampled_from("\0\x1b\r\ufffe\ud800<&\"'"), min_size=1))
def test_any_text_comes_back_with_its_control_characters_spelled_out(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.xml"
    verdict = Verdict("failed", 1, 5, (Diagnostic(text),), f"<{text}>")
    write_junit(path, [Case(text, Path("a"), Path("b"), verdict=verdict)])
    [[case]] = JUnitXml.fromfile(str(path))
    assert printable(case.name) == printable(text)
    assert case.system_out == printable(f"<{text}>") and case.result[0].text == printable(f"error: {text}")


def test_only_a_run_that_passed_counts_as_green(tmp_path):
    verdicts = [Verdict("passed", 0, 1500), Verdict(), Verdict.of_error(MachineError("no Xvfb"))]
    write_junit(tmp_path / "j.xml", [Case("a", Path("a"), tmp_path, n, v) for n, v in enumerate(verdicts, 1)])
    [suite] = JUnitXml.fromfile(str(tmp_path / "j.xml"))
    assert (suite.tests, suite.errors, suite.skipped, suite.time) == (3, 2, 0, 1.5)
    assert {case.name: list(map(type, case.result)) for case in suite} == {"a #1": [], "a #2": [Error], "a #3": [Error]}
