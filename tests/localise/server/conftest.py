import pytest

from tests.localise.server.clients import serving


@pytest.fixture(scope="session")
def both_ways(trained, tmp_path_factory):
    """A server of two runs, and its file of corrections."""
    runs = f"run=[{trained('system=scfg')},{trained('system=phrase', 'data.reverse=true')}]"
    path = tmp_path_factory.mktemp("memory") / "corrections.tsv"
    with serving(runs, f"memory={path}") as server:
        yield server, path


@pytest.fixture
def corrections(both_ways):
    """The path of the server's corrections, of which there are none yet."""
    both_ways[1].write_text("en\tfr\n")
    return both_ways[1]


@pytest.fixture
def server(both_ways, corrections):
    return both_ways[0]
