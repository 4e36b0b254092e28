"""A secret is masked however a program, a template or a misreading spells it."""

import base64
import html
import json
import shlex
from pathlib import Path
from urllib.parse import quote, quote_plus

import markupsafe
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gbscript.checker.script import Script
from gbscript.interpreter.secrets import Secrets
from gbscript.language.values import brief

SPELLINGS = [
    *(str, repr, ascii, json.dumps, quote, quote_plus, html.escape, markupsafe.escape, shlex.quote, str.upper),
    lambda text: repr(text.encode()),
    lambda text: json.dumps(repr(text)),
    lambda text: quote(quote(text)),
    lambda text: text.replace("'", "'\\''"),
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
]


def secrets_of(value):
    return Secrets(Script(Path("s.gbs.yaml"), "s", given={"pw": value}, secrets=["pw"]))


@given(st.text("a'\"\\ &<@!%+/.é€😀\t", max_size=6))
def test_a_secret_is_masked_however_it_is_escaped(signs):
    secrets = secrets_of(secret := f"Tr0ub{signs}d0r")
    for spell in SPELLINGS:
        hidden = secrets.hide(f"pw={spell(secret)} end").lower()
        assert "tr0" not in hidden and "d0r" not in hidden and hidden.endswith(" end"), hidden
    assert all("Tr0" not in secrets.hide(brief(secret, width)) for width in range(7, 30))


@pytest.mark.parametrize("user", ["", "a:", "ab:", "abc:"])
def test_a_secret_is_masked_in_base64(user):
    encoded = base64.b64encode(f"{user}Tr0ub@dor!3x".encode()).decode()
    assert len(secrets_of("Tr0ub@dor!3x").hide(encoded)) <= len(encoded) - 9


def test_only_text_from_the_screen_is_masked_for_being_like_a_secret():
    secrets, text = secrets_of("hunter2x"), "Password: hunlerZx\nThe north gate is shut"
    assert secrets.hide(text, misread=True) == "***\nThe north gate is shut"
    assert secrets.hide(text) == text


def test_a_log_from_before_the_first_secret_is_masked_too(tmp_path):
    secrets, log = Secrets(Script(Path("s.gbs.yaml"), "s")), tmp_path / "game.log"
    log.touch()
    secrets.guard_log(log)
    log.write_text("pw=h%C3%BCnter, pw=hünter")
    secrets.learn(Script(Path("included.yaml"), "included", secrets=["pw"]), {"pw": "hünter"})
    secrets.close_logs()
    assert log.read_text() == "pw=***, pw=***"
