import pytest
from hypothesis import Phase, settings

from reslrb_core import backend

# Shrinking a failure can take minutes.
settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("quick")


def pytest_configure():
    # Before any test module imports Dr.Jit, which would load whichever LLVM it finds first.
    try:
        backend.activate()
    except backend.ReslrbError as error:
        pytest.exit(str(error), 1)
