"""Text put into a template arrives in the generated program as it was."""

import json
import subprocess

import pytest

from gbscript.errors import InvalidInput
from gbscript.language.documents import render

TEXTS = ["Bob's <café> & ♪", 'a"b\\c', "]] --x\n\r\t\x011", "$(touch x) `y` $HOME *", "", "a=b", "😀"]


@pytest.fixture
def fill(tmp_path):
    def fill(source, suffix=".txt", **names):
        (tmp_path / "t.j2").write_text(source)
        return render(tmp_path / "t.j2", names, suffix)

    return fill


def output(command, program, folder):
    return subprocess.run(command, input=program.encode(), capture_output=True, check=True, cwd=folder).stdout.decode()


def test_lua_gets_values_as_they_were(fill, tmp_path):
    source = """
        for _, text in ipairs({{ texts | lua }}) do io.write(text, "|") end
        local v = {{ value | lua }}
        io.write(1-{{ -2 | lua }}, tostring(v["end"][1]), tostring(v.none), v[3])
    """
    program = fill(source, ".lua", texts=[*TEXTS, "\0"], value={"end": [False], "none": None, 3: 1.5})
    assert output(["lua5.1", "-"], program, tmp_path) == "|".join([*TEXTS, "\0", "3falsenil1.5"])


def test_a_shell_gets_text_as_it_was(fill, tmp_path):
    program = fill("printf '%s|' {{ texts | shell }} {{ texts[0] | shell }} {{ 7 | shell }}", ".sh", texts=TEXTS)
    assert output(["sh"], program, tmp_path) == "|".join([*TEXTS, TEXTS[0], "7", ""])


def test_tojson_escapes_for_html_only_in_html(fill, tmp_path):
    assert output(["lua5.1", "-"], fill("print({{ s | tojson }})", ".lua", s=TEXTS[0]), tmp_path) == TEXTS[0] + "\n"
    assert json.loads(fill("{{ texts | tojson(indent=2) }}", ".json", texts=TEXTS)) == TEXTS
    assert fill("{{ s | tojson }}", ".html", s="</script>") == r'"\u003c/script\u003e"'


@pytest.mark.parametrize(
    ("source", "suffix", "wanted"),
    [
        ("echo {{ name }}", ".sh", "shell"),
        ("echo {{ name | tojson }}", ".SH", "shell"),
        ("echo {{ 'a' | shell ~ name }}", ".bash", "shell"),
        ("#!/usr/bin/env bash\necho {{ name }}", "", "shell"),
        ("{% macro say(x) %}print('{{ x }}'){% endmacro %}{{ say(name) }}", ".lua", "lua"),
        ("print('{{ [name] }}')", ".py", "tojson"),
    ],
)
def test_a_program_gets_no_unquoted_text(fill, source, suffix, wanted):
    with pytest.raises(InvalidInput, match=f"could run as code without the filter `{wanted}`"):
        fill(source, suffix, name="$(touch x)")


def test_a_program_gets_words_numbers_macros_and_code_that_is_marked_safe(fill):
    source = "{% macro say(x) %}echo {{ x | shell }}{% endmacro %}{{ say('a b') }} {{ 1.5 }} {{ 'a/b' }} {{ s | safe }}"
    assert fill(source, ".sh", s="> $1") == "echo 'a b' 1.5 a/b > $1"


@pytest.mark.parametrize("name", ["lua", "shell", "tojson"])
def test_a_filter_names_an_undefined_value(fill, name):
    with pytest.raises(InvalidInput, match=r"t\.j2:2:1: error: in the template: 'nothing' is undefined"):
        fill("\n{{ nothing | " + name + " }}")


def test_a_loop_knows_its_length_and_its_end(fill):
    assert (
        fill("{% for x in 'abc' if x != 'b' %}{{ x }}{{ loop.length }}{{ loop.last }} {% endfor %}")
        == "a2False c2True "
    )
