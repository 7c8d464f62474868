"""Pictures for tests, and scores that share no code with the product."""

import numpy as np
from PIL import Image


def letter_f(size=64):
    """Bright on dark grey. No turn or mirror image of it looks alike."""
    picture = np.full((8, 8), 40, np.uint8)
    picture[1:7, 2] = picture[1, 2:7] = picture[3, 2:5] = 255
    return np.kron(picture, np.ones((size // 8, size // 8), np.uint8))


def tricolor_f(size=64):
    """Orange on a ground that is blue above and green below."""
    ground = np.repeat([[(30, 60, 220)], [(20, 170, 40)]], size // 2, axis=0)
    return np.where(letter_f(size)[..., None] > 128, (255, 140, 20), ground).astype(np.uint8)


def save(path, pixels, **options):
    Image.fromarray(pixels).save(path, **options)
    return path


def correlation(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]


def cast_through_facets(triangles, direction, ior, wall_point, wall_normal):
    """Where parallel light lands after the facets that face the way it goes, and with what weight.

    The light must enter square on, by a flat face.
    """
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = normals @ direction / 2
    lit = areas > 1e-6 * np.median(np.abs(areas))
    normals = normals[lit] / np.linalg.norm(normals[lit], axis=1, keepdims=True)
    cos_in = normals @ direction
    cos_out = np.sqrt(np.maximum(1 - ior**2 * (1 - cos_in**2), 1e-9))
    out = ior * direction + (cos_out - ior * cos_in)[:, None] * normals
    centres = triangles[lit].mean(axis=1)
    distances = (wall_point - centres) @ wall_normal / (out @ wall_normal)
    return centres + distances[:, None] * out, areas[lit]


def binned(points, weights, top_left, right, down, size):
    u, v = ((points - top_left) @ axis / np.dot(axis, axis) for axis in (right, down))
    return np.histogram2d(v, u, size, [(0, 1), (0, 1)], weights=weights)[0]
