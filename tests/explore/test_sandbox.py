"""The sandbox, tried only on files, displays and servers that these tests make."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from gbscript.errors import MachineError
from gbscript.processes.sandbox import confined, require_sandbox
from tests.support.harness import ROOT, own_display

CONNECT = """
import ast, socket, sys
address = ast.literal_eval(sys.argv[1])
socket.socket(socket.AF_INET if isinstance(address, tuple) else socket.AF_UNIX).connect(address)
"""


def inside(command, cwd, writable=(), **variables):
    environment = os.environ | variables
    command = confined([*map(str, command)], writable, cwd, environment)
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


def connects(address, cwd, writable=(), **variables):
    """Whether a confined program reaches a server that an unconfined one does reach."""
    command = [sys.executable, "-S", "-c", CONNECT, repr(address)]
    subprocess.run(command, check=True)
    result = inside(command, cwd, writable, **variables)
    assert result.returncode == 0 or result.stderr.startswith("Traceback"), result.stderr
    return result.returncode == 0


@contextlib.contextmanager
def listening(address):
    with socket.socket(socket.AF_INET if isinstance(address, tuple) else socket.AF_UNIX) as server:
        server.bind(address)
        server.listen()
        yield server.getsockname()


@pytest.fixture(params=["/tmp", Path.home()], ids=["in /tmp", "at home"])
def folder(request):
    with tempfile.TemporaryDirectory(dir=request.param, prefix="gbscript test ") as name:
        yield Path(name)


def test_a_program_reads_its_files_and_writes_only_in_the_runs_folders(folder):
    (folder / "level").write_text("one")
    (out := folder / "out").mkdir()
    result = inside(["sh", "-c", "cat level; echo x > out/save; echo x > level; rm level; echo x > new"], folder, [out])
    assert result.stdout == "one"
    assert (out / "save").exists()
    assert sorted(path.name for path in folder.iterdir()) == ["level", "out"]
    assert (folder / "level").read_text() == "one"


def test_what_a_program_saves_beside_its_files_lasts_until_it_ends(folder):
    if "--tmp-overlay" not in subprocess.run(["bwrap", "--help"], capture_output=True, text=True).stdout:
        pytest.skip("needs bubblewrap 0.11")
    for name in ("game", "work", "other"):
        (folder / name).mkdir()
    (folder / "game/play").write_text("echo a > score; echo b > ../game/save; cat score ../game/save; touch ../other/x")
    result = inside(["sh", "../game/play"], folder / "work")
    assert (result.stdout, "Read-only" in result.stderr) == ("a\nb\n", True)
    assert [path.name for path in folder.glob("*/*")] == ["play"]


def test_a_program_has_a_temporary_folder_of_its_own(tmp_path):
    result = inside(["mktemp"], tmp_path)
    assert result.returncode == 0
    assert not Path(result.stdout.strip()).exists()


def test_files_named_by_an_argument_or_a_variable_are_in_sight(folder):
    (folder / "level").write_text("one")
    assert inside(["cat", folder / "level"], ROOT).stdout == "one"
    assert inside(["sh", "-c", 'cat "$LEVELS/level"'], ROOT, LEVELS=str(folder)).stdout == "one"


def test_a_socket_file_is_out_of_reach_unless_it_is_the_runs(folder):
    with listening(str(folder / "bus")) as address:
        assert not connects(address, folder)
        assert connects(address, folder, [folder])


@pytest.mark.parametrize("wanted", [("127.0.0.1", 0), f"\0gbscript-test-{os.getpid()}"], ids=["tcp", "abstract"])
def test_the_machines_loopback_is_out_of_reach(tmp_path, wanted):
    with listening(wanted) as address:
        assert not connects(address, tmp_path)


def test_a_program_has_a_loopback_of_its_own(tmp_path):
    code = "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    assert inside([sys.executable, "-S", "-c", code], tmp_path).returncode == 0


def test_only_the_runs_display_is_in_reach(tmp_path, users_display):
    with own_display(tmp_path) as (address, _):
        assert inside(["xdpyinfo"], tmp_path, **address.environment).returncode == 0
        assert not connects(f"/tmp/.X11-unix/X{users_display[0].name[1:]}", tmp_path, **address.environment)


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests have run as a user who is not root")
def test_a_user_who_is_not_root_is_confined_too():
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        (out := Path(name, "out")).mkdir()
        for path in (name, out):
            shutil.chown(path, "nobody")
        environment = {"PATH": os.defpath}
        command = confined(["sh", "-c", "touch out/save new"], [out], Path(name), environment)
        subprocess.run(command, env=environment, user="nobody", capture_output=True)
        assert (out / "save").exists()
        assert not Path(name, "new").exists()


def test_a_machine_without_bubblewrap_is_told_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(MachineError, match="lacks bwrap") as error:
        require_sandbox.__wrapped__()
    assert "bubblewrap" in error.value.hint
