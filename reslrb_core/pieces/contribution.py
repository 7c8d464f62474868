"""Tracing a piece as it was modelled, to find the faces whose light goes on to a receiver."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..geometry.mesh import lengths_of
from ..scene.landings import Crossings
from ..scene.rig import Rig
from ..scene.state import Form
from ..tracer.scene import is_on
from .model import Model


@dataclass(frozen=True)
class Contribution:
    """For each face, the flux that it sends to a receiver, times the distance that this travels.

    That product is how much a face can do for a picture: light that lands at once cannot be moved.
    """

    entries: np.ndarray
    """By the face that the light meets first."""
    exits: np.ndarray
    """By the face that it meets last."""

    @classmethod
    def of(cls, model: Model, modelled: Form, rig: Rig) -> Contribution:
        state, handles = rig.scene.state.formed({model.name: modelled}), [modelled.shapes[0].handle]
        alone = replace(rig, pieces=(model.name,))
        found = alone.landings(state, watched=lambda hit: is_on(hit, handles))

        def by_face(crossings: Crossings) -> np.ndarray:
            weights = found.flux * lengths_of(found.points - crossings.point.numpy().T)
            sums, count = np.zeros(len(model.is_optic)), model.is_optic.sum()
            sums[model.is_optic] = np.bincount(crossings.primitive.numpy(), weights, count + 1)[1:]
            return sums

        return cls(by_face(found.first), by_face(found.last))
