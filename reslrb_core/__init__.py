"""ResLRB: design glass whose caustic paints a picture.

The names in `__all__` are the public interface. Every submodule is internal and may change.
"""

from ._api import design_caustic, export_design, preview_mesh, register, run_job
from .errors import ReslrbError
from .job.results import Progress, Report

__all__ = [
    "Progress",
    "Report",
    "ReslrbError",
    "design_caustic",
    "export_design",
    "preview_mesh",
    "register",
    "run_job",
]
