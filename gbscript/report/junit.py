"""JUnit XML: a test suite for each script, and a test case for each of its runs."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from gbscript.errors import StepFailure
from gbscript.language.diagnostics import shown_path
from gbscript.report.cases import Case, Tally
from gbscript.report.wording import printable
from gbscript.results.folder import refuse_foreign, written_whole


def refuse_foreign_junit(path: Path) -> None:
    refuse_foreign(path, b'<testsuites name="gbscript"')


def write_junit(path: Path, cases: Sequence[Case]) -> None:
    refuse_foreign_junit(path)
    root = Element("testsuites", name="gbscript")
    for name, runs in Tally(cases).by_script().items():
        suite = SubElement(root, "testsuite", name=name)
        suite.extend([_test_case(case) for case in runs.cases])
        _add_totals(suite)
    _add_totals(root)
    ElementTree.indent(root)
    # XML has no way at all to hold most control characters.
    text = printable(ElementTree.tostring(root, encoding="unicode"))
    with written_whole(path) as partial:
        partial.write_text(f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n', encoding="utf-8")


def _test_case(case: Case) -> Element:
    verdict = case.verdict
    seconds = f"{(verdict.duration_ms or 0) / 1000:.3f}"
    element = Element("testcase", name=case.title, classname=case.name, file=shown_path(case.script), time=seconds)
    if verdict.status != "passed":
        # A run that never ended is an error and not a skip, so that no dashboard shows it as green.
        judged = verdict.exit_code == StepFailure.exit_code and verdict.duration_ms is not None
        message = verdict.message or "the run did not finish"
        SubElement(element, "failure" if judged else "error", message=message).text = verdict.explanation
    attached = [f"[[ATTACHMENT|{shown_path(case.folder / verdict.frame)}]]"] if verdict.frame else []
    if output := "\n".join([*attached, verdict.output]).strip():
        SubElement(element, "system-out").text = output
    return element


def _add_totals(parent: Element) -> None:
    for total, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        parent.set(total, str(sum(1 for _ in parent.iter(tag))))
    parent.set("time", f"{sum(float(case.attrib['time']) for case in parent.iter('testcase')):.3f}")
