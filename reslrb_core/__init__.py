"""ResLRB: design glass whose caustic paints a picture.

The names in `__all__` are the public interface. Every submodule is internal and may change.
"""

from ._api import (
    Report,
    SceneBuilder,
    design_caustic,
    export_design,
    preview_mesh,
    register,
    run_job,
)
from .errors import ReslrbError
from .job.results import Progress

__all__ = [
    "Progress",
    "Report",
    "ReslrbError",
    "SceneBuilder",
    "design_caustic",
    "export_design",
    "preview_mesh",
    "register",
    "run_job",
]
