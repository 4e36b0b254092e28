"""Nothing of the user's is overwritten: not by a flag that names an output, a `--set` value or the private server."""

import subprocess

import pytest

from tests.support.harness import COMMAND

SAY = "steps: [{say: hello}]\n"


@pytest.mark.parametrize("scripts", [["b.gbs.yaml"], ["a.gbs.yaml"], ["b.gbs.yaml", "c.gbs.yaml"]])
def test_junit_does_not_replace_a_script(workspace, scripts):
    first, *_ = (workspace.write(SAY, f"{name}.gbs.yaml") for name in "abc")
    result = workspace.command("run", "--junit", first.name, *scripts)
    assert (result.returncode, first.read_text()) == (2, SAY)
    assert "a.gbs.yaml is not gbscript's, and would be lost" in result.stderr


def test_junit_replaces_an_empty_file_and_its_own(workspace):
    script, junit = workspace.write(SAY), workspace.write("", "junit.xml")
    for _ in range(2):
        assert workspace.command("run", script, "--junit", junit).returncode == 0
        assert 'failures="0"' in junit.read_text()


BESIDE_ANOTHER_SERVER = """
mount -t tmpfs tmpfs /tmp/.X11-unix
mkfifo ready
Xvfb -displayfd 3 -nolisten tcp 3>ready &
trap "kill $!" EXIT
read number <ready
stat -c %i /tmp/.X11-unix/X$number
unshare --net "$@" >&2
stat -c %i /tmp/.X11-unix/X$number
"""


def test_the_private_server_leaves_the_socket_of_a_server_in_another_network_namespace(workspace):
    apart = ["unshare", "--map-root-user", "--mount", "--net"]
    if subprocess.run([*apart, "mkdir", "-p", "-m", "1777", "/tmp/.X11-unix"], capture_output=True).returncode:
        pytest.skip("this machine allows no user namespaces")
    command = [*apart, "sh", "-ec", BESIDE_ANOTHER_SERVER, "sh", *COMMAND, "run", workspace.write("- press: a")]
    result = subprocess.run(command, cwd=workspace.folder, env=workspace.environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    before, after = result.stdout.split()
    assert before == after
