"""Vessels on a table, and a pool."""

import numpy as np
import trimesh
from fits import grey_f
from jobs import MATTE, Job, sun

from examples.gallery import meshes

TUMBLER = [(34, 0), (35, 10), (37, 50), (40, 95)]
VASE = [(25 + 15 * np.sin(z / 25), z) for z in range(0, 121, 6)]
BOWL = [(20 + 40 * np.sin(a), 45 * (1 - np.cos(a))) for a in np.linspace(0, 1.5, 12)]
TABLE = meshes.sheet((0, 0, 0), (2000, 0, 0), (0, 2000, 0))
ON_TABLE = {"kind": "receiver", "object": "table"}


def vessel(profile, wall=3):
    """Smooth-shaded, but for its edges."""
    inner = [(radius - wall, max(z, wall)) for radius, z in profile[::-1]]
    solid = trimesh.creation.revolve([(0, 0), *profile, *inner, (0, wall)], sections=48)
    shaded = trimesh.graph.smooth_shade(solid, np.radians(30), facet_minarea=None)
    return {
        "vertices": np.array(shaded.vertices),
        "faces": np.array(shaded.faces),
        "normals": shaded.vertex_normals[shaded.faces],
    }


def on_table(piece, lights=None, picture=grey_f, **settings):
    lights = lights or [sun(direction=(0, -1, -0.8))]
    job = Job(piece, lights=lights, objects={"table": (TABLE, MATTE)}, settings=settings)
    return job.shows(picture, ON_TABLE)


def pool(water, **settings):
    """400 mm wide and 300 mm deep."""
    basin = meshes.prism(meshes.rectangle(400, 400), -300, 20)
    basin["faces"] = basin["faces"][(basin["vertices"][basin["faces"], 2] < 0).any(axis=1)]
    lights, objects = [sun(direction=(0.1, 0.2, -1))], {"table": (basin, MATTE)}
    job = Job(water, {"kind": "glass", "ior": 1.333}, lights, objects=objects, settings=settings)
    return job.shows(grey_f, ON_TABLE)
