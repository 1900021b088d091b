import gc
import sys
import weakref
from importlib import import_module

import pytest

from induce.collector import lasting_imports


class Cycle:
    def __init__(self):
        self.itself = self


def test_a_new_module_is_frozen_and_a_later_jobs_garbage_is_not(tmp_path, monkeypatch):
    (tmp_path / "fresh_module.py").write_text("table = [[]]")
    monkeypatch.syspath_prepend(tmp_path)
    with lasting_imports():
        table = import_module("fresh_module").table
    assert gc.isenabled() and not any(each is table for each in gc.get_objects())

    garbage = weakref.ref(Cycle())
    with lasting_imports():
        import_module("fresh_module")
    del sys.modules["fresh_module"]
    gc.collect()
    assert garbage() is None


def test_collection_resumes_after_a_failed_import():
    with pytest.raises(ModuleNotFoundError), lasting_imports():
        import_module("no_such_module")
    assert gc.isenabled()
