"""The job, its folder and the worker that runs it. Internal; standard library and NumPy only."""

from ..errors import ReslrbError

__all__ = ["ReslrbError"]
