import contextlib
import gc
import os
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from traceback import walk_stack

import gymnasium
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

from gbscript.agents.gymnasium import ScriptEnv
from gbscript.errors import InvalidInput, StepFailure
from gbscript.x11.capture import ScreenGrabber
from tests.agents.episodes import PACMAN, expected, frames
from tests.support.harness import descendants

FIFTEEN = Path(__file__).parents[2] / "examples/fifteen/fifteen.gbs.yaml"


def test_check_env_passes_and_its_many_resets_leave_nothing_behind():
    def holdings():
        return (
            len(os.listdir("/proc/self/fd")),
            threading.active_count(),
            len(psutil.Process().children(recursive=True)),
        )

    with gymnasium.make("gbscript.agents.gymnasium:gbscript/Script-v0", script=PACMAN) as env:
        before = holdings()
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)
    assert np.all(np.array(holdings()) <= before)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.long
def test_a_vector_of_four_runs_beside_an_open_environment(tmp_path):
    with ScriptEnv(PACMAN, out=tmp_path, render_mode="rgb_array", action_repeat=2) as single:
        single.reset(seed=9)
        vector = gymnasium.make_vec("gbscript/Script-v0", 4, "async", script=PACMAN, max_turns=1)
        try:
            vector.reset(seed=0)
            seen, _, _, truncated, _ = vector.step([2, 3, 2, 3])
            for reply in "left", "I go <action>left</action>", "nonsense":
                single.step(reply)
            single.close()
        finally:
            vector.close()
    assert truncated.all()
    assert np.array_equal(seen, [expected(seed, [move])[0][-1] for seed, move in enumerate(["left", "right"] * 2)])
    (folder,) = tmp_path.glob("seed-9-*/screenshots/seed-9")
    assert np.array_equal(frames(folder), expected(9, ["left", "left", None], repeat=2)[0])
    assert np.array_equal(single.render(), frames(folder)[-1])


def test_a_crashed_game_is_an_error_and_the_next_reset_works():
    with ScriptEnv(PACMAN) as env:
        env.reset(seed=0)
        with pytest.raises(InvalidInput, match="no action 4"):
            env.step(4)
        (game,) = descendants("--seed=0")
        game.kill()
        with pytest.raises(StepFailure, match=r"killed by signal 9|has closed"):
            env.step(0)
        env.reset(seed=0)
        while not env.step("down")[2]:
            pass
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)


@pytest.mark.realtime
def test_a_program_that_logs_nothing_is_an_environment_by_eval_and_by_gymnasium(workspace):
    moves = ["left", "up", "right", "down", "left", "up"]  # the first moves no tile
    settings = "--set=size=2x2", f"--set=player=[{', '.join(moves)}]", "--timeout-scale=4"
    process = workspace.start("eval", FIFTEEN, "-n1", "--out=out", *settings)
    with ScriptEnv(FIFTEEN, size="2x2") as env:
        first, _ = env.reset(seed=0)
        steps = [env.step(move) for move in moves]
    assert "solved 1" in process.communicate(timeout=120)[0]
    assert [step[2] for step in steps] == [False] * 5 + [True]
    assert sum(step[1] for step in steps) == pytest.approx(1 - 0.5 * 6 / 60 + 0.1)
    # A frame caught in mid-slide would not be the same twice.
    assert np.array_equal([first, *(step[0] for step in steps)], frames(workspace.out / "seed-0/screenshots/seed-0"))
    assert np.array_equal(first, steps[0][0])


def test_options_set_variables_and_a_restarted_game_equals_a_new_one():
    moves = ["left", "left", "up"]
    with ScriptEnv(PACMAN) as env:
        children = psutil.Process().children(recursive=True)
        for seed in 1100, 7:
            seen = [env.reset(seed=seed)[0], *(env.step(move)[0] for move in moves)]
            assert np.array_equal(seen, expected(seed, moves)[0])
        assert psutil.Process().children(recursive=True) == children
        env.reset(seed=7, options={"max_turns": 1})
        assert env.step("left")[3]
        with pytest.raises(InvalidInput, match="no variable 'max_turn'"):
            env.reset(options={"max_turn": 1})


def test_an_ended_episode_lets_go_of_its_frames_without_a_garbage_collection(monkeypatch):
    captured, capture = [], ScreenGrabber.capture

    def watched(*arguments):
        frame = capture(*arguments)
        captured.append(weakref.ref(frame.pixels))
        return frame

    monkeypatch.setattr(ScreenGrabber, "capture", watched)
    with ScriptEnv(PACMAN) as env:
        gc.disable()
        try:
            for seed in range(8):
                env.reset(seed=seed, options={"max_turns": 1})
                env.step("left")
            assert len(captured) >= 16 and sum(pixels() is not None for pixels in captured) <= 2
        finally:
            gc.enable()


def test_nothing_of_an_episode_reaches_the_next_on_a_kept_display(workspace):
    script = workspace.write("""
        display: {size: 320x240, auto_repeat: false}   # which the probe would otherwise change
        steps:
          - run: {command: [sh, -c, 'ls "$0"; ls left 2>/dev/null; true', "${tmp}"], as: files}
          - assert: ${files.output == ""}
          - launch: $PROBE
          - wait_for_window: {regex: .}
          - press: a
          - assert_log: {contains: '"a"', absent: '"A"'}
          - agent_loop:
              prompt: Go.
              settle: false
              reward: 0
              actions:
                litter:
                  - run: [touch, left, "${tmp}/left"]
                  - run: [sh, -c, "setsid sleep 7321 &"]
                lock: Caps_Lock
    """)

    def running(word):
        found = psutil.process_iter(["cmdline", "environ"], ad_value=())
        return {p.pid for p in found if word in p.info["cmdline"] and mark in p.info["environ"]}

    def server():
        (found,) = descendants("Xvfb")
        return found

    mark = workspace.mark
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(mark, "1")
        with ScriptEnv(script) as env:
            first = server()
            env.reset()
            env.step("litter")
            assert running("7321")
            env.reset()
            assert (server(), running("7321")) == (first, set())
            env.step("lock")
            env.reset()
            assert server() != first


def test_the_loop_may_lie_in_an_included_definition_and_waits_in_no_thread(workspace):
    workspace.write(
        """
        define:
          play:
            args: [n]
            steps:
              - group:
                  - agent_loop:
                      {prompt: Go., actions: {go: []}, settle: false, max_turns: "${n}", reward: "${turns}", as: end}
            gives: ${end.reward}
        steps: [play: {n: "${length}", as: reward}]
        finally: [run: [sh, -c, 'echo inner >> $0/notes', "${script_dir}"]]
        """,
        "inner.gbs.yaml",
    )
    script = workspace.write("""
        display: {size: 99x99}
        steps:
          - include: {path: inner.gbs.yaml, with: {length: 2}, as: inner}
          - run: [sh, -c, 'echo $1 >> $0/notes', "${script_dir}", "${inner.reward}"]
    """)
    notes = workspace.folder / "notes"
    with ScriptEnv(script) as first, ScriptEnv(script) as second:
        notes.unlink()
        first.reset(), second.reset()
        assert not any(
            "interpreter.py" in str(frame) for top in sys._current_frames().values() for frame in walk_stack(top)
        )
        assert [env.step("go")[3] for env in (first, second, first)] == [False, False, True]
        assert notes.read_text().split() == ["inner", "2.0"]
    assert notes.read_text().split() == ["inner", "2.0", "inner"]


# It reads no event after its first key, or dies of it, or leaves in good order.
ENDING_GAME = """
    import os, sys, time, pygame
    pygame.display.set_mode((64, 64))
    while pygame.event.wait().type != pygame.KEYDOWN:
        pygame.display.flip()
    {"freeze": lambda: time.sleep(1e6), "crash": os.abort, "quit": sys.exit}[sys.argv[1]]()
"""


@pytest.mark.parametrize(("ending", "error"), [("freeze", "is frozen"), ("crash", "signal 6"), ("quit", None)])
def test_a_broken_game_is_an_error_and_a_closed_one_an_ended_episode(workspace, ending, error):
    script = workspace.write(f"""
        clock: virtual
        steps:
          - launch: ["${{python}}", {workspace.write(ENDING_GAME, "game.py")}, {ending}]
          - wait_for_window
          - agent_loop:
              prompt: Go.
              actions: {{pick: {{args: {{n: int}}, steps: [press: a, assert_log: {{contains: picked, timeout: 1s}}]}}}}
              turn_time: 100ms
              observe: [look: {{exit: true, as: over}}]
              reward: ${{turns}}
          - ocr_find: Final score
    """)
    with ScriptEnv(script) as env, pytest.raises(StepFailure, match=error) if error else contextlib.nullcontext():
        env.reset()
        assert env.step("pick 1")[1:4] == (1, True, False)


def test_ctrl_c_in_a_turn_and_an_exit_in_mid_episode_leave_nothing(workspace):
    script = workspace.write("""
        display: {size: 99x99}
        steps:
          - launch: sleep 300
          - agent_loop: {prompt: Go., actions: {wait: [wait: 5m]}, settle: false, reward: 0}
    """)
    program = f"""
        import signal
        from gbscript.agents.gymnasium import ScriptEnv
        env = ScriptEnv({str(script)!r})
        env.reset()
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        try:
            env.step("wait")
        except KeyboardInterrupt:
            print(env.reset()[1]["turns"])
    """
    command = [sys.executable, workspace.write(program, "train.py")]
    done = subprocess.run(command, env=workspace.environment, capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr, workspace.processes()) == ("0\n", "", [])
