"""The pytest plugin, as another project's pytest finds it by its entry point."""

import json
import re
import subprocess
import sys
from pathlib import Path

PYTHON_TESTS = """
import pytest, gbscript

@pytest.mark.gbscript(variables={"lives": 3})
def test_passes(gbscript_session):
    gbscript_session.execute("- assert: ${lives == 3}")
    with pytest.raises(gbscript.StepFailure):
        gbscript_session.execute("- assert: ${lives == 4}")

def test_fails_in_python(gbscript_session):
    assert gbscript_session.names.get("lives")

def test_crashes_after_the_last_step(gbscript_session, tmp_path):
    wait = f"until [ -e {tmp_path}/go ]; do sleep 0.01; done; exit 7"
    gbscript_session.execute([{"launch": {"command": ["sh", "-c", wait]}}])
    (tmp_path / "go").touch()
    gbscript_session.world.programs.latest.process.wait(30)
"""


def run_pytest(workspace, *arguments):
    command = [sys.executable, "-m", "pytest", "-q", *arguments]
    return subprocess.run(command, cwd=workspace.folder, env=workspace.environment, capture_output=True, text=True)


def test_scripts_and_sessions_run_under_xdist_and_failures_name_line_cause_and_report(workspace):
    workspace.write("- say: fine", "a/test_same.gbs.yaml")
    workspace.write("- set: {gold: 2}\n- assert: ${gold > 5}", "b/test_same.gbs.yaml")
    workspace.write("- sya: typo", "test_typo.gbs.yaml")
    workspace.write("- assert: ${false}", "helper.gbs.yaml")
    workspace.write(PYTHON_TESTS, "test_python.py")
    printed = run_pytest(workspace, "-n", "2").stdout
    assert "3 failed, 3 passed, 1 error" in printed, printed
    for words in ("b/test_same.gbs.yaml:2:3", "${gold > 5} is false", "unknown step 'sya'", "exited with status 7"):
        assert words in printed
    reports = [Path(path) for path in re.findall(r"^report: (.*)$", printed, re.MULTILINE)]
    assert len(set(reports)) == 4 and all(report.exists() for report in reports)
    assert {json.loads(report.with_name("run.json").read_text())["status"] for report in reports} == {"failed"}


def test_another_project_loads_nothing_but_the_plugin(workspace):
    loaded = "sorted(name for name in sys.modules if name.startswith(('gbscript', 'pydantic', 'numpy')))"
    workspace.write(f"import sys\ndef test(): assert {loaded} == ['gbscript', 'gbscript.pytest_plugin']", "test_it.py")
    workspace.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    assert "1 passed" in (printed := run_pytest(workspace, "-p", "gbscript").stdout), printed
