import pickle

import numpy as np

from induce.decode.packing import packed
from induce.formats.storage import mapped


def test_a_large_array_that_another_process_maps_again_counts_against_its_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(mapped, "_MOST_WRITABLE", 1000)
    mapped.write_mapped(tmp_path / "index", {"large": np.arange(1000), "small": np.arange(3)})
    sent, counted = packed(mapped.MappedArrays(tmp_path / "index")), []
    monkeypatch.setattr(mapped, "count_against_budget", counted.append)
    arrays = pickle.loads(sent)
    assert list(map(len, counted)) == [(tmp_path / "index" / "large.npy").stat().st_size]
    assert arrays["large"].tolist() == list(range(1000))
    assert (arrays["large"].flags.writeable, arrays["small"].flags.writeable) == (False, True)
