"""The helpers for ragged and grouped arrays, against plain Python."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.arrays import best_first, find_sorted, group_keys, ranges, stable_order

small = st.lists(st.integers(0, 9), max_size=30)


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.int64])
@given(pairs=st.lists(st.tuples(st.integers(-5, 500), st.sampled_from([0, 0, 1, 2, 200])), max_size=10))
def test_ranges_are_concatenated(pairs, dtype):
    starts, sizes = np.array(pairs, np.int64).reshape(-1, 2).T
    expected = [(item, value) for item, (start, size) in enumerate(pairs) for value in range(start, start + size)]
    assert list(zip(*ranges(starts, sizes.astype(dtype)), strict=True)) == expected


@given(table=small, keys=small)
def test_keys_of_any_shape_are_found_at_their_first_place(table, keys):
    table, grid = sorted(table), np.array([keys, keys[::-1]], np.int64).T
    expected = [[table.index(key) if key in table else -1 for key in row] for row in grid.tolist()]
    assert find_sorted(np.array(table, np.int64), grid).tolist() == expected


@pytest.mark.parametrize("scale", [1, 2**55, 2**59])
@given(keys=small)
def test_small_and_large_keys_are_sorted_and_grouped_alike(keys, scale):
    scaled, distinct = np.array(keys, np.int64) * scale, sorted(set(keys))
    assert stable_order(scaled, 10 * scale).tolist() == sorted(range(len(keys)), key=keys.__getitem__)
    groups, first = group_keys(scaled, 10 * scale)
    assert (groups.tolist(), first.tolist()) == (list(map(distinct.index, keys)), list(map(keys.index, distinct)))


@pytest.mark.parametrize("scale", [1, 2**28])
@given(items=st.lists(st.tuples(st.integers(0, 3), st.sampled_from([-1e9, -0.5, 0.25, 3.0])), max_size=30))
def test_each_group_is_sorted_best_first(items, scale):
    groups, estimates = np.array(items).reshape(-1, 2).T
    expected = sorted(range(len(items)), key=lambda at: (items[at][0], -items[at][1]))
    assert best_first(groups.astype(np.int64) * scale, estimates).tolist() == expected
