"""Large lights as small ones that give the piece the same light."""

import math
from dataclasses import replace

import numpy as np

from ...reslrb_core.geometry.mesh import Mesh, lengths_of, normalized
from ...reslrb_core.job.lights import AreaLight, Glow, Lamp, Light, Sun
from ..arrays import triple
from .mesh import is_closed

# An area light cannot be a point.
_LEAST_SHARE = 1e-3
# Of the way to the piece: how far a lamp stands clear of the mesh that it takes the place of.
_CLEARANCE = 0.01


def shrunk(light: Light, share: float, piece: np.ndarray) -> Light:
    """To this `share` of its width, as it is seen from the point `piece`."""
    match light:
        case Sun():
            return replace(light, angle=light.angle * share)
        case Lamp():
            return replace(light, radius=light.radius * share)
        case AreaLight():
            return _shrunk_area(light, max(share, _LEAST_SHARE), piece)
    return light


def lamp_for(glow: Glow, faces: Mesh, tint: np.ndarray, share: float, piece: np.ndarray) -> Light:
    """In front of a glowing mesh. One that reaches around the piece stays as it is."""
    ways, areas = piece - faces.vertices[faces.faces].mean(axis=1), faces.area_vectors()
    solid_angles = np.sum(areas * normalized(ways), axis=1) / np.sum(ways**2, axis=1)
    # The piece sees half of a closed mesh.
    weights = np.abs(solid_angles) / (2 if is_closed(faces) else 1)
    if not weights.sum() > 0:
        return glow
    axis = normalized(weights @ normalized(ways))
    distance = (1 - _CLEARANCE) * ((piece - faces.vertices[faces.faces.ravel()]) @ axis).min()
    if not distance > 0:
        return glow
    solid_angle = weights @ (ways @ axis / lengths_of(ways))
    intensity = np.multiply(glow.radiance, tint) * solid_angle * distance**2
    radius = min(share * math.sqrt(solid_angle / math.pi), 1) * distance
    return Lamp(glow.name, triple(piece - axis * distance), triple(intensity), radius, "disc")


def _shrunk_area(light: AreaLight, share: float, piece: np.ndarray) -> AreaLight:
    width = min(math.hypot(*light.right), math.hypot(*light.up))
    # The piece sees only as much of a narrow beam's source as its spread shows.
    if math.radians(light.spread) < 2 * math.atan2(width / 2, math.dist(light.centre, piece)):
        return replace(light, spread=light.spread * share)
    right, up = np.multiply([light.right, light.up], share)
    radiance = np.divide(light.radiance, share**2)
    return replace(light, right=triple(right), up=triple(up), radiance=triple(radiance))
