import pytest

import features
from features.demo import write_demo


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    """The full feature table of a small generated T-mall, test pairs included."""
    folder = tmp_path_factory.mktemp("tmall")
    write_demo(folder / "in", scale=0.012)
    return features.build(folder / "in", out=folder / "out")
