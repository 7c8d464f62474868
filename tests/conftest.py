import pytest
from hypothesis import settings

from reslrb_core import backend

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_configure():
    # Before any test module imports Dr.Jit, which would load whichever LLVM it finds first.
    try:
        backend.activate()
    except backend.ReslrbError as error:
        pytest.exit(str(error), 1)
