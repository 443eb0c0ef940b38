import pytest

from support.engine import quick_engine


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    with quick_engine(tmp_path_factory.mktemp("engine")) as engine:
        yield engine
