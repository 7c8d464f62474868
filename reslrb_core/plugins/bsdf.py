"""A learnt material as a Mitsuba BSDF, of type "reslrb_learnt"."""

from __future__ import annotations

from pathlib import Path

import mitsuba as mi

from ..errors import ReslrbError
from ..neural import bsdf
from ..storage.learnt import LearntMaterial


def from_properties(properties: mi.Properties) -> bsdf.NeuralBsdf:
    if not mi.is_rgb:
        raise ReslrbError("A learnt material needs an RGB variant of Mitsuba. Set one.")
    path = mi.file_resolver().resolve(properties["filename"])
    return bsdf.NeuralBsdf(LearntMaterial.read(Path(str(path))))
