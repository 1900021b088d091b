"""Reading what a released version gave, and comparing it with today's."""

import pytest


def close_to(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-5)


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


def numbers_of(pairs, separator):
    return {name: float(value) for name, value in (pair.split(separator) for pair in pairs)}
