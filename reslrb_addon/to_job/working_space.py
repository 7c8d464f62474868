"""The colours that Blender computes in. From Blender 5 on, they need not be Rec.709's."""

import numpy as np
from mathutils import Color


def from_rec709(rgb: np.ndarray) -> np.ndarray:
    return np.asarray(rgb @ _primaries())


def to_rec709(rgb: np.ndarray) -> np.ndarray:
    return np.asarray(rgb @ np.linalg.inv(_primaries()))


def from_srgb(encoded: np.ndarray) -> np.ndarray:
    """Of an image of bytes."""
    # A grey is the same in every working space.
    curve = [Color([level / 255] * 3).from_srgb_to_scene_linear().g for level in range(256)]
    return from_rec709(np.array(curve, np.float32)[np.round(encoded * 255).astype(np.uint8)])


def to_srgb(rgb: np.ndarray) -> np.ndarray:
    """For an image of bytes."""
    linear = to_rec709(rgb).clip(0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def _primaries() -> np.ndarray:
    """Rec.709's, a row each. Blender's own matrices leave noise in the fifth decimal."""
    rows = [Color(each).from_rec709_linear_to_scene_linear() for each in np.eye(3).tolist()]
    return np.array(rows, np.float32).round(4)
