"""YAML takes ` #3` for a comment, and a text that it cuts there must not be used."""

import pytest

from gbscript import ScriptError


@pytest.mark.parametrize(
    "script",
    [
        "- click:\n    text: Slot #3",
        "- assert_log: loaded Slot #3",
        "- type: 12 #3",
        "- type: ${1} #3",
        "- say: Slot #3",
        "- launch: chat --room #general",
        "- wait_for_window: Saves  #3",
        "- read_text: take #3.txt",
        "- assert_log:\n    contains: x\n    fail_on:\n      - error #3",
        "vars:\n  slot: Slot #3\nsteps: []",
    ],
)
def test_a_text_that_is_cut_is_refused(workspace, script):
    with pytest.raises(ScriptError, match="YAML cuts this text at the #"):
        workspace.plan(script)


def test_other_comments_are_comments(workspace):
    plan = workspace.plan("""
        vars:
          pause: 1s #long
          count: 3 #few
          more: ${count + 1} #many
        steps:
          - type: Slot # 3
          - type: "Slot #3" #quoted
          - type: Slot#3 ## heading
          - press: space #jump
          - wait: ${pause} #rest
          - assert: ${more > count} #always
          - click:
              button: right #menu
    """)
    assert [step["summary"] for step in plan["steps"][:3]] == ["Slot", "Slot #3", "Slot#3"]
