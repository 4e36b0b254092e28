"""What the preloaded library answers, and which programs it refuses."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import gbscript
from gbscript.game_time.driver import library_of
from tests.support.harness import SLOW_MACHINE, eventually

SLEEPER = "#include <unistd.h>\nint main(void) { sleep(100); }"
LATE_DIRECT_WAIT = """
#include <aio.h>
#include <unistd.h>
int main(void) {
    int ends[2];
    pipe(ends);
    struct aiocb request = {.aio_fildes = ends[0], .aio_buf = ends, .aio_nbytes = 1};
    aio_read(&request);
    usleep(500000);
    aio_suspend((const struct aiocb *[]){&request}, 1, &(struct timespec){100});
}
"""


def compiled(folder, name, source, *flags):
    subprocess.run(["cc", "-x", "c", "-", "-pthread", "-o", folder / name, *flags], input=source.encode(), check=True)
    return str(folder / name)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with gbscript.Session(tmp_path_factory.mktemp("out"), clock="virtual", timeout_scale=SLOW_MACHINE) as session:
        yield session


def output_of(session, command):
    session.execute([{"launch": {"command": command, "as": "program"}}, {"wait_for_exit": {"timeout": "100s"}}])
    return Path(session.names["program"]["log"]).read_text().splitlines()


def test_every_wait_takes_game_time_and_every_random_source_follows_the_seed(tmp_path):
    program = compiled(tmp_path, "waits", Path(__file__).with_name("waits.c").read_text())
    outputs = []
    for seed in (1, 1, 2):
        with gbscript.Session(tmp_path / "out", clock="virtual", variables={"seed": seed}) as session:
            outputs.append(output_of(session, [program]))
    first, again, other = outputs
    waits = dict(line.split()[1:] for line in first if line.startswith("wait "))
    assert len(waits) == 32 and waits == dict.fromkeys(waits, "3000")
    assert "spun 50" in first and "bytes 3000000" in first and "expirations 10 overruns 9" in first
    assert first == again
    drawn = {line for line in first if line.startswith("random ")}
    assert len(drawn) == 7 and not drawn & set(other)


def test_threads_of_python_take_turns_in_the_order_of_their_deadlines(session):
    code = """
import queue, threading, time
began, news = time.monotonic(), queue.Queue()
def tick(name, period):
    while not threading.Event().wait(period):
        news.put(f"{name} {time.monotonic() - began:.3f}")
for name, period in ("a", 0.3), ("b", 0.5):
    threading.Thread(target=tick, args=(name, period), daemon=True).start()
for _ in range(5):
    print(news.get(timeout=1))
"""
    assert output_of(session, [sys.executable, "-c", code]) == ["a 0.300", "b 0.500", "a 0.600", "a 0.900", "b 1.000"]


def test_a_program_in_a_pid_namespace_of_its_own_is_on_game_time(session):
    if subprocess.run(["unshare", "-Urpf", "true"]).returncode:
        pytest.skip("this machine allows no user namespace")
    code = "from time import *; import select; t = time(); select.select([], [], [], 9); sleep(9); print(time() - t)"
    assert output_of(session, ["unshare", "-Urpf", sys.executable, "-S", "-c", code]) == ["18.0"]


@pytest.mark.parametrize("sandbox", [False, True])
def test_process_ids_repeat_and_follow_the_seed(tmp_path, sandbox):
    if subprocess.run(["unshare", "-Urpf", "--mount-proc", "true"]).returncode:
        pytest.skip("this machine allows no user namespace")
    with gbscript.Session(tmp_path, clock="virtual", sandbox=sandbox, report=False) as session:
        ids = []
        for seed in (1, 2, 1):
            session.reset(seed)
            ids += [output_of(session, ["sh", "-c", "echo $$; cat /proc/$$/comm; sh -c 'echo $$'"]) for _ in range(2)]
    assert ids[:2] == ids[4:] and len({first for first, _, _ in ids}) == 4 and ids[0][1] == "sh"


def test_a_program_that_is_told_the_id_of_another_can_reach_it(session):
    session.execute("""
        - launch: {command: [sh, -c, "trap 'echo heard; exit' USR1; while sleep 0.1; do :; done"], as: listener}
        - launch: {command: [sh, -c, "kill -USR1 ${listener.pid}"]}
        - assert_log: {contains: heard, of: "${listener}"}
    """)


def test_a_run_step_costs_a_game_no_time(session):
    session.execute("""
        - launch: {command: [sh, -c, "while sleep 0.01; do echo tick; done"], as: ticker}
        - wait: 55ms
        - run: sleep 0.3
        - wait: 20ms
        - stop
    """)
    assert Path(session.names["ticker"]["log"]).read_text().split().count("tick") == 7


def test_a_program_left_on_real_time_is_not_outrun(session):
    session.execute("""
        - launch: {command: [sh, -c, "sleep 0.3; date +%s"], clock: real, as: helper}
        - wait_for_exit: {timeout: 2s}
    """)
    assert abs(int(Path(session.names["helper"]["log"]).read_text()) - time.time()) < 60


def test_a_stopped_game_gets_the_time_to_leave_in_good_order(session):
    code = """
import signal, time
asked = []
signal.signal(signal.SIGTERM, lambda *_: asked.append(True))
while not asked:
    time.sleep(0.5)
print("saved")
"""
    session.execute([{"launch": {"command": [sys.executable, "-c", code], "as": "game"}}, "stop"])
    assert Path(session.names["game"]["log"]).read_text() == "saved\n"


def test_programs_that_cannot_be_controlled_are_refused_by_name(session, tmp_path):
    static, setuid = compiled(tmp_path, "frozen", SLEEPER, "-static"), compiled(tmp_path, "mighty", SLEEPER)
    os.chmod(setuid, 0o4755)
    direct = "import ctypes; ctypes.CDLL('libc.so.6')['__nanosleep']((ctypes.c_long * 2)(100), None)"
    for command, name, reason in [
        ([static], "frozen", "statically linked"),
        ([setuid], "mighty", "setuid"),
        (["sh", "-c", f"{static}; true"], "frozen, which sh started,", "statically linked"),
        (["sh", "-c", "LD_PRELOAD= exec sleep 100"], "sleep, which sh started,", "replaces LD_PRELOAD"),
        ([sys.executable, "-c", direct], "python", r"asking the kernel directly \(clock_nanosleep\)"),
        ([compiled(tmp_path, "late", LATE_DIRECT_WAIT)], "late", r"asking the kernel directly \(futex\)"),
    ]:
        with pytest.raises(gbscript.GbscriptError, match=f"{name}.* cannot run on the virtual clock: .*{reason}"):
            session.execute([{"launch": {"command": command}}, {"wait": "1s"}])
        assert all(program.code is not None for program in session.context.programs.launched)
    session.execute([{"launch": {"command": [static], "clock": "real"}}, "stop"])


def test_a_setgid_program_is_controlled(session, tmp_path):
    program = compiled(tmp_path, "scores", SLEEPER)
    os.chown(program, -1, 60 if os.geteuid() == 0 else os.getgroups()[-1])
    os.chmod(program, 0o2755)
    session.execute([{"launch": program}, {"wait": "99s"}, {"wait_for_exit": {"timeout": "2s"}}])


def test_a_hung_game_fails_on_a_real_time_limit(workspace):
    printed = workspace.fails("""
        clock: {virtual: true, hang_timeout: 1s}
        steps:
          - launch: [sh, -c, "sleep 2; while :; do :; done"]
          - wait: 1m
    """)
    assert "sh hangs: at 2s of game time" in printed and "test.gbs.yaml:4" in printed


def test_a_kill_leaves_no_frozen_game(workspace):
    script = workspace.write("""
        clock: virtual
        steps:
          - launch: [sh, -c, "trap '' TERM; sleep 1000"]
          - run: [sh, -c, "touch frozen; sleep 1000"]
    """)
    process = workspace.start("run", script, "--out", workspace.out)
    eventually((workspace.out / "frozen").exists, 60)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    eventually(lambda: not workspace.processes())


def test_runs_that_start_together_build_one_library(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    with ThreadPoolExecutor(2) as threads:
        (library,) = set(threads.map(lambda _: library_of("loop"), range(2)))
    assert list(library.parent.iterdir()) == [library] and library.read_bytes().startswith(b"\x7fELF")


def test_a_missing_compiler_is_named(tmp_path, monkeypatch, workspace):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(gbscript.MachineError, match="lacks cc") as error:
        library_of("loop")
    assert "install -y gcc" in error.value.hint


GRABBER = """
import ctypes
x = ctypes.CDLL("libX11.so.6")
x.XOpenDisplay.restype = ctypes.c_void_p
display = ctypes.c_void_p(x.XOpenDisplay(None))
window = x.XCreateSimpleWindow(display, x.XDefaultRootWindow(display), 0, 0, 99, 99, 0, 0, 0)
x.XStoreName(display, window, b"Grabber"), x.XSelectInput(display, window, 3), x.XMapWindow(display, window)
while not x.XNextEvent(display, ctypes.create_string_buffer(200)):
    x.XGrabServer(display), x.XSync(display, 0), x.XUngrabServer(display), x.XSync(display, 0)
    print("grabbed")
"""


@pytest.mark.timeout(60)
def test_a_program_that_grabs_the_server_at_each_input_stalls_nothing(workspace):
    workspace.write(GRABBER, "grabber.py")
    steps = "repeat: {times: 200, steps: [press: a]}, wait: 1ms, assert_log: {contains: grabbed, as: grabs}"
    script = f"[launch: '${{python}} ${{script_dir}}/grabber.py', wait_for_window, {steps}]"
    assert len(workspace.passes(script, clock="virtual").names["grabs"]) == 400
