import pytest

from tests.support.scripted import ScriptedServer


@pytest.fixture(scope="module")
def model():
    with ScriptedServer() as running:
        yield running


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("code")
