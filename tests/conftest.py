import pytest
from hypothesis import settings

from tests.support.harness import Workspace, own_display

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture
def users_display(tmp_path_factory, monkeypatch):
    """A display that gbscript did not start: its address, and a function that starts a program on it."""
    with own_display(tmp_path_factory.mktemp("display")) as (address, start):
        monkeypatch.setenv("XAUTHORITY", address.authority)
        yield address, start
