"""A real vision model behind a real server, `transformers serve`, plays Pacman. Its score is not the point."""

import json
import os
import shutil
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest

from tests.agents.episodes import transcript
from tests.support.harness import eventually

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
TURNS, TOKENS = 2, 12
pytestmark = [pytest.mark.long, pytest.mark.timeout(1200)]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Gives the model's name and address. MODEL_PYTHON names an interpreter that has transformers and PyTorch."""
    if not (python := os.environ.get("MODEL_PYTHON")):
        pytest.skip("`make test-long` installs the model's server")
    download = f"import huggingface_hub as hub; print(hub.snapshot_download({MODEL!r}, ignore_patterns='onnx/*'))"
    folder = tmp_path_factory.mktemp("model") / "smolvlm"
    shutil.copytree(
        subprocess.check_output([python, "-c", download], text=True).strip(), folder, copy_function=os.symlink
    )
    # By default the model enlarges a frame to 13 tiles, which takes a small machine most of a minute.
    settings = json.loads((file := folder / "preprocessor_config.json").read_text()) | {"size": {"longest_edge": 512}}
    file.unlink()
    file.write_text(json.dumps(settings))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(python).with_name("transformers"), "serve", folder, "--host=127.0.0.1", f"--port={port}"]
    log = folder.with_name("server.log")

    def answers():
        assert server.poll() is None, log.read_text()[-3000:]
        try:
            return urllib.request.urlopen(f"http://127.0.0.1:{port}/health").close() is None
        except OSError:
            return False

    with log.open("wb") as output:
        server = subprocess.Popen([*command, "--device=cpu", "--dtype=float32"], stdout=output, stderr=output)
    try:
        eventually(answers, 600)
        yield str(folder), f"http://127.0.0.1:{port}/v1"
    finally:
        server.kill()
        server.wait()


def test_eval_shows_the_model_each_frame_and_scores_what_it_says(workspace, served):
    model = "--model", served[0], "--base-url", served[1], "--temperature=0", f"--max-tokens={TOKENS}"
    done = workspace.command("eval", "pacman", "-n1", f"--set=max_turns={TURNS}", "--out=out", "--json", *model)
    assert done.returncode == 0, done.stderr
    first, second = transcript(workspace.out / "seed-0/screenshots/seed-0")[1:]
    assert first["reply"].strip() and second["reply"].strip()
    assert second["usage"]["prompt_tokens"] - first["usage"]["prompt_tokens"] >= 64  # the tokens of one more picture
    assert all(turn["cut_off"] == (turn["usage"]["completion_tokens"] == TOKENS) for turn in (first, second))
    (episode,) = json.loads(done.stdout)["episodes"]
    assert episode["format_reward"] == sum(turn["action"] is not None for turn in (first, second)) / TURNS


@pytest.mark.parametrize("release", ["0.3", "0.4"])
def test_vf_eval_plays_an_episode_with_the_model(workspace, served, release):
    if release == "0.3":
        pytest.importorskip("verifiers")
        python, flags = (
            sys.executable,
            ["-b", served[1], "-k", "TEST_KEY", "-n1", "-r1", f"-t{TOKENS}", "--disable-tui"],
        )
        flags += ["-a", json.dumps({"num_examples": 1, "max_turns": TURNS})]
    else:
        python = os.environ.get("VERIFIERS_PYTHON") or pytest.skip("`make test-long` installs verifiers 0.4")
        flags = ["--no-push", "--no-rich", "--client.base-url", served[1], "--client.api-key-var", "TEST_KEY"]
        flags += [f"--sampling.max-tokens={TOKENS}", "--env.taskset.num-examples=1", f"--env.taskset.max-turns={TURNS}"]
    command = [Path(python).with_name("vf-eval"), "pacman-image", "-m", served[0], *flags]
    environment = workspace.environment | {"TEST_KEY": "none", "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, cwd=workspace.folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    replies = [turn["reply"] for turn in transcript(workspace.folder / "screenshots/seed-0")[1:]]
    assert len(replies) == TURNS and all(reply.strip() for reply in replies), done.stdout + done.stderr[-3000:]
