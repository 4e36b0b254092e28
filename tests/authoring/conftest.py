import contextlib

import pytest

from tests.authoring.hands import Hands


@pytest.fixture
def hands(users_display):
    with contextlib.closing(Hands(users_display[0])) as person:
        yield person
