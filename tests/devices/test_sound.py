"""Sound, as real engines play it into a real PulseAudio server."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import gbscript
from gbscript.sound.search import Search, load_sound
from gbscript.sound.server import RATE
from tests.support.harness import ROOT, SLOW_MACHINE

GAMES = Path(__file__).with_name("games")
ENGINES = {
    "pygame": f"{sys.executable} {GAMES / 'pygame_sound.py'} ${{script_dir}}",
    "love": f"love {GAMES / 'love_sound'}",
    "godot": f"godot3 --path {GAMES / 'godot_sound'}",
}
BOTH_CLOCKS = ["virtual", pytest.param("real", marks=pytest.mark.realtime)]


def tones(*pitches, seconds=0.1, rate=44100):
    times = np.arange(round(seconds * rate)) / rate
    return np.concatenate([0.4 * np.sin(2 * np.pi * pitch * times) for pitch in pitches])


@pytest.fixture(autouse=True)
def sounds(workspace):
    music = tones(*np.random.default_rng(1).uniform(150, 1500, 40), seconds=0.15) / 2
    for name, samples in {"a": tones(990, 1320), "b": tones(990, 660), "music": music}.items():
        soundfile.write(workspace.folder / f"{name}.wav", samples, 44100, "PCM_16")


def script(steps, engine="pygame", more=""):
    launch = f'launch: {{command: "{ENGINES[engine]}", env: {{SOUNDS: "${{script_dir}}"}}}}'
    listed = [launch, "wait_for_window", "wait: 500ms", *steps]
    return f"sound: true\n{more}\nsteps:\n" + "\n".join(f"- {step}" for step in listed)


@pytest.mark.parametrize("clock", BOTH_CLOCKS)
def test_a_sound_is_found_under_music_once_for_each_playing(workspace, clock):
    steps = [
        "look: {sound: true, as: at_first}",
        "press: m",
        "wait_for: {sound: true}",
        "press_at: {at: 0s, key: a}",
        "press_at: {at: 400ms, key: b}",
        "press_at: {at: 800ms, key: a}",
        "wait_for: {sound: a.wav, as: first}",
        "wait_for: {sound: a.wav, as: second}",
        "look: {sound: a.wav, as: third}",
        "look: {sound: b.wav, as: other}",
        "wait_for: {sound: a.wav, gone: true}",
        "press: m",
        "wait_for: {sound: true, gone: true}",
        "look: {sound: b.wav, as: after_input}",
    ]
    names = workspace.passes(script(steps), clock=clock).names
    assert names["at_first"] == names["third"] == names["after_input"] == []
    starts = [names["first"]["at_ms"], *(found["at_ms"] for found in names["other"]), names["second"]["at_ms"]]
    assert np.diff(starts) == pytest.approx([400, 400], abs=24 if clock == "virtual" else 150)
    assert names["first"]["volume"] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(
    ("steps", "more", "message"),
    [
        (["press: b", "wait_for: {sound: a.wav, timeout: 1s}"], "", "there were other sounds"),
        (["wait_for: {sound: true, timeout: 1s}"], "", "there was silence"),
        (["press: m", "wait_for: {sound: true, gone: true, timeout: 1s}"], "", "waited 1s for silence"),
        (["press: a", "wait_for: {sound: a.wav, gone: true, timeout: 100ms}"], "", "a.wav to be gone"),
        (["press: m", "press: a"], "never: [sound: a.wav]", "the sound a.wav is there, which `never` forbids"),
    ],
)
def test_what_was_heard_instead_is_told(workspace, steps, more, message):
    assert message in workspace.fails(script(steps, more=more), clock="virtual")


def test_a_watch_fires_for_each_playing_in_the_sandbox(workspace):
    timed = "[press_at: {at: 0s, key: a}, press_at: {at: 300ms, key: a}, wait: 2s]"
    steps = [f"watch: {{when: {{sound: a.wav}}, do: [say: heard], steps: {timed}, as: watch}}"]
    assert workspace.passes(script(steps, more="sandbox: true"), clock="virtual").names["watch"]["times"] == 2


@pytest.mark.parametrize("engine", ["love", "godot"])
@pytest.mark.parametrize("runs", [2, pytest.param(10, marks=pytest.mark.long)])
def test_an_engines_sound_is_the_same_in_every_run(workspace, engine, runs):
    steps = [*(f"press_at: {{at: {at}ms, key: a}}" for at in (0, 450, 1000)), "look: {sound: a.wav, as: heard}"]
    records = [workspace.passes(script(steps, engine), clock="virtual") for _ in range(runs)]
    assert len(records[0].names["heard"]) == 3
    assert len({record.data["sound"]["checksum"] for record in records}) == 1


def test_a_checkpoint_restores_the_sound_too(workspace):
    with gbscript.Session(workspace.out, clock="virtual", sound=True, timeout_scale=SLOW_MACHINE) as session:
        command = [sys.executable, str(GAMES / "pygame_sound.py"), str(workspace.folder)]
        session.execute([{"launch": command}, "wait_for_window", {"press": "a"}, {"wait": "1s"}])
        point, heard = session.checkpoint(), []
        for _ in range(2):
            session.execute([{"press": "a"}, {"look": {"sound": str(workspace.folder / "a.wav"), "as": "heard"}}])
            heard.append(session.names["heard"])
            session.restore(point)
    assert heard[0] == heard[1] and len(heard[0]) == 1


@pytest.mark.parametrize("clock", BOTH_CLOCKS)
def test_the_video_and_the_report_have_the_sound_at_its_time(workspace, clock):
    steps = ["press: a", "wait_for: {sound: a.wav, as: found}", "wait: 200ms"]
    record = workspace.passes(script(steps, more="display: {size: 160x120}"), clock=clock, video=True)
    sound, video = record.data["sound"], record.data["video"]
    at_ms = sound["start_ms"] + record.names["found"]["at_ms"]
    loud = np.flatnonzero(np.array(sound["peaks"]) > 0.1)
    assert sound["start_ms"] + loud[0] * sound["column_ms"] == pytest.approx(at_ms, abs=5 + sound["column_ms"])
    decode = ["ffmpeg", "-i", workspace.out / "video.mp4", "-f", "f32le", "-ac", "1", "-ar", "8000", "-"]
    samples = np.frombuffer(subprocess.run(decode, capture_output=True, check=True).stdout, np.float32)
    assert video["start_ms"] + np.argmax(np.abs(samples) > 0.1) / 8 == pytest.approx(at_ms, abs=10)
    assert 'class="waveform"' in (workspace.out / "report.html").read_text()


def test_a_planted_offset_is_measured(workspace):
    def late(planted):
        variables = {"planted_ms": planted}
        record = gbscript.run(ROOT / "examples/rhythm/sound_offset.gbs.yaml", out=workspace.out, variables=variables)
        assert record.passed, record.diagnostics
        return record.names["late_ms"]

    assert late(40) - late(0) == pytest.approx(40, abs=5)


def found(path, played):
    frames = (np.pad(played, RATE)[:, None].repeat(2, axis=1) * 9000).astype(np.int16)
    search = Search(load_sound(path), lambda first, end: frames[first:end], RATE // 2)
    for length in range(0, len(frames), 999):
        search.catch_up(length)
    return [round((heard.start - RATE) / RATE, 3) for heard in search.finds]


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [("x.wav", 8000, 1), ("x.flac", 96000, 6), ("x.ogg", 22050, 2), ("x.mp3", 44100, 2), ("X.AIFF", 11025, 1)],
)
def test_a_file_of_any_form_is_found(workspace, name, rate, channels):
    samples = np.pad(tones(500, 750, 1000, rate=rate), (rate // 5, 0))
    soundfile.write(workspace.folder / name, samples[:, None].repeat(channels, axis=1), rate)
    assert found(workspace.folder / name, tones(500, 750, 1000, rate=RATE)) == [-0.2]


@pytest.mark.parametrize("played", [(990, 990, 1320), (990, 1320, 1320), (990,), (1050, 1400), (1320, 990)])
def test_a_sound_is_not_found_in_one_that_is_like_it(workspace, played):
    assert found(workspace.folder / "a.wav", tones(*played, rate=RATE)) == []


@pytest.mark.parametrize(
    ("setting", "target", "message"),
    [
        ("false", "true", "give the script `sound: true`"),
        ("true", "false", "for silence, write {sound: true, gone: true}"),
        ("true", "a.wab", "did you mean 'a.wav'?"),
        ("true", "test.gbs.yaml", "as a sound: Format not recognised"),
        ("true", "silent.wav", "silent.wav is silent"),
    ],
)
def test_a_mistake_is_named_before_the_game_starts(workspace, setting, target, message):
    soundfile.write(workspace.folder / "silent.wav", np.zeros(900), 8000)
    text = f"sound: {setting}\nsteps:\n- launch: {{command: 'true', log: game.log}}\n- wait_for: {{sound: {target}}}"
    assert message in workspace.fails(text, code=2)
    assert not (workspace.out / "game.log").exists()


def test_a_missing_server_is_named_before_the_game_starts(workspace):
    result = workspace.command("run", workspace.write(script([])), env={"PATH": str(workspace.folder)})
    assert result.returncode == 3 and "apt-get install -y pulseaudio" in result.stderr
