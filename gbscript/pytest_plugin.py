"""The pytest plugin: collects `test_*.gbs.yaml`, and offers the fixture `gbscript_session`.

pytest loads this module in every project, so it imports the rest of gbscript only when a test needs it.
"""

from __future__ import annotations

import os
import re
import tempfile
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from gbscript.results.record import RunRecord
    from gbscript.runtime.session import Session

_SESSION = pytest.StashKey["Session"]()
_LONGEST_NAME = 100


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("gbscript").addoption
    add("--gbscript-out", metavar="DIR", help="Holds each test's results folder; by default results/ in the rootdir.")
    add("--gbscript-timeout-scale", metavar="N", type=float, default=1.0, help="Multiplies every timeout.")
    add("--gbscript-update-baselines", action="store_true", help="Writes the baselines that are missing or differ.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "gbscript(**options): a script, or the keywords of a test's gbscript_session")
    if config.getoption("gbscript_update_baselines") and not hasattr(config, "workerinput"):
        from gbscript.steps.baselines import BASELINES_USED

        # The workers of xdist inherit it, so that no two tests write different pictures to one path.
        used, patch = tempfile.NamedTemporaryFile(), pytest.MonkeyPatch()  # noqa: SIM115 (closed by pytest)
        patch.setenv(BASELINES_USED, used.name)
        config.add_cleanup(used.close)
        config.add_cleanup(patch.undo)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ScriptFile | None:
    if file_path.name.startswith("test_") and file_path.name.endswith(".gbs.yaml"):
        return ScriptFile.from_parent(parent, path=file_path)
    return None


class ScriptFile(pytest.File):
    def collect(self) -> Iterator[ScriptItem]:
        item = ScriptItem.from_parent(self, name=self.path.name.removesuffix(".gbs.yaml"))
        item.add_marker("gbscript")
        yield item


class ScriptItem(pytest.Item):
    def runtest(self) -> None:
        import gbscript

        _require_pass(gbscript.run(self.path, **_options(self, self.nodeid.rpartition(".gbs.yaml::")[0] or self.name)))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        from gbscript.errors import GbscriptError
        from gbscript.language.diagnostics import diagnostics_of

        if isinstance(excinfo.value, GbscriptError):
            return "\n".join(diagnostic.render() for diagnostic in diagnostics_of(excinfo.value))
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


@pytest.fixture
def gbscript_session(request: pytest.FixtureRequest) -> Iterator[Session]:
    """A gbscript Session with a results folder of its own. `@pytest.mark.gbscript(clock="virtual")` gives keywords."""
    from gbscript.runtime.session import Session

    marker = request.node.get_closest_marker("gbscript")
    with Session(**_options(request.node, request.node.nodeid) | dict(marker.kwargs if marker else {})) as session:
        request.node.stash[_SESSION] = session
        yield session
        known = session.failures.first
    if known is None:  # the last look for faults comes after the test
        _require_pass(session.close())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> Generator[None, Any, None]:
    """Makes a test's failure the verdict of its session, and names the script's line and the report under it."""
    report = (yield).get_result()
    if report.failed and call.when == "call" and call.excinfo and (session := item.stash.get(_SESSION, None)):
        from gbscript.errors import StepFailure
        from gbscript.results.folder import REPORT

        if session.failures.first is None:
            session.failures.add(StepFailure(f"the test failed: {call.excinfo.exconly()}"))
        assert session.failures.first
        lines = [diagnostic.render() for diagnostic in session.failures.first.diagnostics]
        report.sections.append(("gbscript", "\n".join([*lines, f"report: {session.context.out / REPORT}"])))


def _options(test: pytest.Item, name: str) -> dict[str, Any]:
    """Returns the keywords of a test's run. Its folder is named after `name`, and shared with no other test."""
    option, plain = test.config.getoption, re.sub(r"[^\w.+-]+", "-", name).strip(".-")[-_LONGEST_NAME:]
    top = test.config.invocation_params.dir / option("gbscript_out") if option("gbscript_out") else None
    return {
        "out": (top or test.config.rootpath / "results") / f"{plain}-{zlib.crc32(os.fsencode(test.nodeid)):08x}",
        "timeout_scale": option("gbscript_timeout_scale"),
        "update_baselines": option("gbscript_update_baselines"),
    }


def _require_pass(record: RunRecord) -> None:
    from gbscript.results.folder import REPORT

    if record.status == "interrupted":
        raise KeyboardInterrupt
    if not record.passed:
        lines = [diagnostic.render() for diagnostic in record.diagnostics]
        pytest.fail("\n".join([*lines, record.report_error or f"report: {record.folder / REPORT}"]), pytrace=False)
