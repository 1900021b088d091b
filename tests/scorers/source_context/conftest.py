import pytest

from induce.run.folder import RunFolder
from induce.systems.by_name import system_of

MODELS = "decoder.models=[lexicon,class_spans,categories,reordering]"


@pytest.fixture(scope="package")
def system_with_models(tmp_path_factory, train_here):
    """A system of a few sample pairs, with every model that it can use."""

    def build(*keys):
        folder = tmp_path_factory.mktemp("run")
        train_here(folder, "data.limit=40", "data.held_out_limit=4", "stop_after=grammar", "workers=1", MODELS, *keys)
        return system_of(RunFolder(folder))

    return build
