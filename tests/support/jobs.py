"""Writing a job folder by hand, as docs/job-format.md describes it."""

import json
import shutil
from dataclasses import dataclass, field

import numpy as np

from examples.gallery import meshes
from examples.gallery.stage import PICTURES, frame

SHAPE, COLOR = ({"kind": kind, "object": "piece"} for kind in ("shape", "color"))
ACRYLIC, MATTE = {"kind": "glass", "ior": 1.49}, {"kind": "diffuse"}


def sun(name="light", direction=(0, 0, 1), **more):
    return {"kind": "sun", "name": name, "direction": direction, **more}


@dataclass
class Job:
    """It starts as a slab of acrylic in parallel light."""

    piece: dict = field(default_factory=lambda: meshes.prism(meshes.rectangle()))
    material: dict = field(default_factory=ACRYLIC.copy)
    lights: list = field(default_factory=lambda: [sun()])
    free: list = field(default_factory=lambda: [{"kind": "shape", "object": "piece"}])
    settings: dict = field(default_factory=dict)
    objects: dict = field(default_factory=dict)
    targets: list = field(default_factory=list)

    def paints(self, picture, placement=None, wall=None, lights=None):
        """Adds a target, on a wall of its own. That is flat and lies under it, unless given."""
        placement, name = placement or frame(), f"wall-{len(self.targets) + 1}"
        right = np.multiply(placement["right"], 20)
        up = np.multiply(placement["up"], np.linalg.norm(right))
        self.objects[name] = wall or meshes.sheet(placement["centre"], right, up), MATTE
        view = {"kind": "receiver", "object": name, "placement": placement}
        return self.shows(picture, view, lights)

    def shows(self, picture, view, lights=None, **more):
        """`picture` is a bundled one's name, or a function that returns linear RGB."""
        lights = lights or [light["name"] for light in self.lights]
        self.targets.append({"picture": picture, "view": view, "lights": lights, **more})
        return self

    def write(self, folder, quality):
        folder.mkdir(parents=True)
        objects = []
        for name, (mesh, material) in (
            {"piece": (self.piece, self.material)} | self.objects
        ).items():
            np.savez(folder / f"{name}.npz", **mesh)
            objects.append({"name": name, "mesh": f"{name}.npz", "materials": [material]})
        job = {"format": 1, "kind": "design", "quality": quality, **self.settings}
        job |= {"objects": objects, "lights": self.lights, "free": self.free}
        job["targets"] = [t | {"picture": _store(t["picture"], folder)} for t in self.targets]
        (folder / "job.json").write_text(json.dumps(job, indent=2))


def _store(picture, folder):
    if callable(picture):
        rgba = np.pad(picture(), ((0, 0), (0, 0), (0, 1)), constant_values=1)
        np.savez(folder / "picture.npz", rgba=rgba, is_srgb=False)
        return {"file": "picture.npz", "name": picture.__name__}
    shutil.copy(PICTURES / picture, folder)
    return {"file": picture, "name": picture}
