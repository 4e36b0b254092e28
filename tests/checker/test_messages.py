from pathlib import Path

import pytest

import gbscript

GOLDEN = Path(__file__).with_name("golden")


@pytest.mark.parametrize("script", sorted(path.name for path in GOLDEN.glob("*.gbs.yaml")))
def test_messages_are_as_pinned(script, monkeypatch):
    monkeypatch.chdir(GOLDEN)
    with pytest.raises(gbscript.ScriptError) as raised:
        gbscript.dry_run(script)
    assert f"{raised.value}\n" == Path(script.replace(".gbs.yaml", ".txt")).read_text()


def test_check_and_run_report_the_same_and_launch_nothing(workspace):
    script = workspace.write("""
        steps:
          - run: touch started
          - pres: a
          - wait: 20
    """)
    checked, ran = workspace.command("check", script.name), workspace.command("run", script.name, "--out", "out")
    assert (checked.returncode, ran.returncode) == (2, 2)
    assert "test.gbs.yaml:3:5: error: unknown step 'pres'" in checked.stderr
    assert "write 20ms or 20s" in checked.stderr
    assert checked.stderr in ran.stderr
    assert not (workspace.out / "started").exists()
    assert workspace.record()["status"] == "failed"


@pytest.mark.parametrize(
    "text", ["", "just words", "steps:", "steps: {press: a}", "steps: [[a]]", "steps: [{}]", "name: x"]
)
def test_what_is_no_script_is_refused(workspace, text):
    with pytest.raises(gbscript.ScriptError, match=r"test\.gbs\.yaml:1:"):
        workspace.plan(text)


@pytest.mark.parametrize(
    "value", ["", "x", "3", "-1", "null", "[]", "[x, [1]]", "{}", "{a: b}", '"${[]}"', '"${null}"']
)
def test_any_value_for_any_argument_gives_a_plan_or_a_message(workspace, value):
    from gbscript.checker.registry import built_in_steps
    from gbscript.checker.signatures import fields_of

    lines = [f"- {name}: {value}" for name in built_in_steps()]
    for name, step in built_in_steps().items():
        lines += [f"- {name}:\n    {argument}: {value}" for argument in [*fields_of(step), "if", "label", "as"]]
    with pytest.raises(gbscript.ScriptError) as raised:
        workspace.plan("\n".join(lines))
    assert all(diagnostic.position for diagnostic in raised.value.diagnostics)
