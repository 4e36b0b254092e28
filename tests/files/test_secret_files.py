"""No file that gbscript leaves holds a secret, however the run ends."""

import pytest

from tests.support.harness import eventually

SECRET = "Tr0ub'd@r&3x"
HEAD = "vars: {pw: none}\nsecrets: [pw]\nsteps:\n"
PRINTS = "import sys, time, urllib.parse as u; print(sys.argv, u.quote(sys.argv[1]), 'done'); time.sleep(60)"
LAUNCH = f'- launch: ["${{python}}", -uc, "{PRINTS}", "${{pw}}"]\n- assert_log: done\n'


def files_with_the_secret(folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and b"Tr0ub" in path.read_bytes()]


@pytest.mark.parametrize(
    "steps",
    [LAUNCH, '- write: {path: "${tmp}/login.sh", template: login.j2}\n- run: sh ${tmp}/login.sh\n'],
    ids=["printed", "template"],
)
def test_a_failed_run_leaves_no_spelling_of_a_secret(workspace, steps):
    workspace.write("echo {{ pw | shell }}", "login.j2")
    script = workspace.write(HEAD + steps + "- assert: ${pw == 'x'}")
    result = workspace.command("run", script, "--set", f"pw={SECRET}", "--out", "out", "--junit", "out/junit.xml")
    assert "is false" in result.stderr and "Tr0ub" not in result.stdout + result.stderr
    assert files_with_the_secret(workspace.out) == []


def test_a_killed_run_leaves_masked_logs(workspace):
    script = workspace.write(HEAD + LAUNCH + "- write: {path: began, text: x}\n- wait: 60s")
    with workspace.start("run", script, "--set", f"pw={SECRET}", "--out", "out") as process:
        eventually((workspace.out / "began").exists)
        process.kill()
    eventually(lambda: not workspace.processes())
    (log,) = workspace.out.glob("logs/*.log")
    assert "*** done" in log.read_text()
    assert files_with_the_secret(workspace.out) == []
