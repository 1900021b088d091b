import numpy as np
import pytest

from induce.metrics.labels import conditional_entropy, contingency, many_to_one, v_measure


@pytest.mark.parametrize(
    ("labels", "expected"),
    [([1, 1, 0, 0, 0], (0, 100, 100)), ([0, 1, 0, 1, 0], (1, 50, 0)), ([0, 1, 2, 3, 0], (0, 100, 200 / 3))],
)
def test_scores_leave_out_spans_with_no_category(labels, expected):
    table = contingency(np.array([0, 0, 1, 1, -1]), np.array(labels))
    assert (conditional_entropy(table), many_to_one(table), v_measure(table)) == pytest.approx(expected)
