"""Marking some of a test's cases."""

import pytest


def slow(*cases):
    return [pytest.param(each, marks=pytest.mark.slow) for each in cases]
