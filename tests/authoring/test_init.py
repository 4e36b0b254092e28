import json
from pathlib import Path
from urllib.parse import unquote, urlparse

import jsonschema
import pytest
from ruamel.yaml import YAML

import gbscript
from gbscript import bundle
from gbscript.authoring.projects import engine_here, write_first_script
from gbscript.authoring.starting import copy_task, write_starter
from gbscript.checker.loading import load_script
from gbscript.errors import InvalidInput
from gbscript.interpreter.dry_run import plan_script


def assert_fits_its_schema_line(script):
    address = urlparse(script.read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema="))
    assert address.scheme in ("", "file")
    schema = json.loads((script.parent / unquote(address.path)).read_text())
    jsonschema.validate(YAML(typ="safe").load(script), schema)


def test_the_starter_runs_as_it_is(workspace):
    assert "gbscript run hello.gbs.yaml" in workspace.command("init", "hello").stdout
    script = workspace.folder / "hello.gbs.yaml"
    assert_fits_its_schema_line(script)
    assert gbscript.run(script, out=workspace.out, timeout_scale=4).passed
    assert "greeted Ada" in (workspace.out / "game.log").read_text()


@pytest.mark.parametrize("name", ["007", "a: b # c", "${x}", "deep/er.gbs.yaml"])
def test_its_name_stays_text(tmp_path, name):
    assert gbscript.dry_run(write_starter(tmp_path / name))["name"] == Path(name).name.removesuffix(".gbs.yaml")


@pytest.mark.parametrize("task", bundle.bundled_scripts())
def test_a_copied_task_has_the_same_plan_and_reads_only_its_own_files(tmp_path, task):
    folder = tmp_path / "my task"
    script = copy_task(task, folder)
    copy, original = (plan_script(load_script(path)) for path in (script, bundle.bundled_scripts()[task]))
    assert [step["name"] for step in copy.steps] == [step["name"] for step in original.steps]
    assert all(path.is_relative_to(folder) for path in (*copy.inputs, *copy.script.files))
    assert not any("../examples" in path.read_text() for path in folder.rglob("*.yaml"))
    assert_fits_its_schema_line(script)


def test_nothing_is_overwritten_and_nothing_is_half_written(tmp_path):
    task = "rhythm"
    mine = tmp_path / max(path.name for path in (bundle.ROOT / "examples" / task).glob("*.py"))
    mine.write_text("mine")
    with pytest.raises(InvalidInput, match="already exists"):
        copy_task(task, tmp_path)
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "mine")
    write_starter(tmp_path / "hello")
    with pytest.raises(InvalidInput, match="already exists"):
        write_starter(tmp_path / "hello")


def test_an_unknown_task_gets_a_suggestion(tmp_path):
    with pytest.raises(InvalidInput) as refusal:
        copy_task("rythm", tmp_path)
    assert "rhythm" in refusal.value.hint


def test_in_a_love_project_it_writes_a_test_that_passes_and_prints_a_job(workspace):
    workspace.write("function love.draw() love.graphics.print(love.timer.getTime()) end", "main.lua")
    workspace.write("function love.conf(t) t.window.width, t.window.height = 160, 120 end", "conf.lua")
    job = YAML(typ="safe").load(workspace.command("init").stdout.partition("playtests.yml:")[2])["jobs"]["playtests"]
    assert {"run": "gbscript run playtests"} in job["steps"]
    record = gbscript.run(workspace.folder / "playtests/test_game.gbs.yaml", out=workspace.out)
    assert record.passed and record.names["play"]["fps"] == 60
    assert "already exists" in workspace.command("init").stderr


@pytest.mark.parametrize(("version", "program"), [(4, "godot3"), (5, "godot")])
def test_godot_is_chosen_by_the_project_and_ignores_only_new_folders(tmp_path, monkeypatch, version, program):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    Path("project.godot").write_text(f"\ufeff; Engine configuration file.\r\nconfig_version={version}\r\n")
    Path("scenes").mkdir()
    assert f'[{program}, "--path", "."]' in write_first_script(engine_here(), Path("scenes/first")).read_text()
    assert list(Path().rglob(".gdignore")) == [Path("results/.gdignore")]
