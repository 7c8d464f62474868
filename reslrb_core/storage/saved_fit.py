"""What a design's checkpoint holds of each instance, in every release's layout."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import files

_WITHOUT_PLAN = {"has_windows": False, "frees_rims": False}


@dataclass(frozen=True)
class SavedInstance:
    plan: dict[str, Any]
    surfaces: Sequence[np.ndarray]
    """The amplitudes of each face's cosines."""
    textures: Sequence[np.ndarray]
    bases: dict[int, np.ndarray] = field(default_factory=dict)
    """By face: heights that the cosines are added to, in place of the unshaped face."""


def pack_instances(instances: Sequence[SavedInstance]) -> dict[str, np.ndarray]:
    return files.flattened(
        {"plan": files.text_array(json.dumps(each.plan))}
        | {f"surfaces{n}": values for n, values in enumerate(each.surfaces)}
        | {f"textures{n}": values for n, values in enumerate(each.textures)}
        for each in instances
    )


def unpack_instances(arrays: dict[str, np.ndarray]) -> list[SavedInstance]:
    """Up to 0.2.0 there was no plan, and a whole face could move. 0.1.0 had other names."""

    def numbered(group: dict[str, np.ndarray], *names: str) -> list[np.ndarray]:
        keys = (f"{name}{n}" for name in names for n in range(len(group)))
        return [group[key] for key in keys if key in group]

    return [
        SavedInstance(
            json.loads(group["plan"].tobytes()) if "plan" in group else _WITHOUT_PLAN,
            numbered(group, "surfaces", "amplitudes"),
            numbered(group, "textures", "color"),
            dict(enumerate(numbered(group, "base"))),
        )
        for group in files.groups_of(arrays)
    ]
