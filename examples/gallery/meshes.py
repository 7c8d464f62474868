"""Simple meshes, as the arrays of a job's mesh file. Millimetres."""

import numpy as np


def prism(outline, bottom=0, top=10):
    """Over an anticlockwise outline that can be seen whole from its middle."""
    middle = np.mean(outline, axis=0, keepdims=True)
    return _stacked([(middle, bottom), (outline, bottom), (outline, top), (middle, top)])


def rectangle(width=100, length=100):
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, length / 2)


def circle(radii=(50,), count=128):
    """With two radii, a star."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.resize(radii, count)[:, None] * np.stack([-np.sin(angles), np.cos(angles)], axis=1)


def dome(radius=50, height=20, rings=24):
    """A spherical cap on a flat base. The cap is smooth-shaded."""
    sphere = (radius**2 + height**2) / (2 * height)
    angles = np.linspace(np.arcsin(radius / sphere), 0, rings, endpoint=False)
    cap = [(circle([sphere * np.sin(a)]), height - sphere * (1 - np.cos(a))) for a in angles]
    mesh = _stacked([(np.zeros((1, 2)), 0), *cap, (np.zeros((1, 2)), height)])
    corners = mesh["vertices"][mesh["faces"]]
    normals = (corners - (0, 0, height - sphere)) / sphere
    normals[corners[..., 2].max(axis=1) < 1e-6] = 0, 0, -1
    return mesh | {"normals": normals}


def sheet(centre, right, up, sag=lambda across: 0 * across, strips=1):
    """It faces right x up. `sag` bends it that way, as a function of the distance across."""
    shares, normal = np.linspace(-0.5, 0.5, strips + 1), np.cross(right, up)
    depths = sag(shares * np.linalg.norm(right)) / np.linalg.norm(normal)
    line = centre + np.outer(shares, right) + np.outer(depths, normal)
    vertices = np.concatenate([line - np.divide(up, 2), line + np.divide(up, 2)])
    low = np.arange(strips)
    return {"vertices": vertices, "faces": _quads(low, low + 1, low + strips + 2, low + strips + 1)}


def _stacked(levels):
    """Rings from the bottom up, between two single points."""
    vertices = np.concatenate([np.column_stack([xy, np.full(len(xy), z)]) for xy, z in levels])
    count = len(levels[1][0])
    rings = 1 + np.arange(len(vertices) - 2).reshape(-1, count)
    rings = np.vstack([np.zeros(count, int), rings, np.full(count, len(vertices) - 1)])
    onward = np.roll(rings, -1, axis=1)
    faces = _quads(rings[:-1], onward[:-1], onward[1:], rings[1:])
    return {"vertices": vertices, "faces": faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]}


def _quads(a, b, c, d):
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
