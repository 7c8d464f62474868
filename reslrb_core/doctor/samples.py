"""Small jobs of each kind, whose right results are known. Each function writes one to a folder."""

from dataclasses import replace

import numpy as np

from .. import goniometry
from ..geometry.mesh import Mesh, normalized
from ..geometry.relief import Relief
from ..geometry.topology import quads
from ..job.description import (
    DesignJob,
    FreeShape,
    LearnJob,
    OnReceiver,
    Picture,
    SceneObject,
    Target,
    TraceJob,
)
from ..job.lights import AreaLight, Cone, Glow, Lamp, Sky, Sun
from ..job.materials import WHITE, Diffuse, Glass, Metal, Texture, Vector
from ..storage import files
from ..storage.folder import JobFolder
from ..storage.meshes import InstancedMesh

IOR = 1.5
WALL_COLOR = (0.7, 0.4, 0.2)
"""The one colour of the textured wall's image."""

BEHIND_THE_SLAB = np.mgrid[-20:21, -20:21, 310:311].reshape(3, -1).T
"""Points on the wall of `window_bake`."""

_SUN = Sun("sun", (0, 0, 1))
_PIECE = SceneObject("piece", "piece.npz", (Glass(IOR),))
_WALL = SceneObject("wall", "wall.npz", (Diffuse(),))
_DISC_SIDES, _PICTURE_PIXELS = 24, 64


def slab_design(folder: JobFolder) -> None:
    _design(folder, _slab())


def disc_design(folder: JobFolder) -> None:
    """A piece that is no box is traced as a height field and a loose mesh."""
    angles = np.linspace(0, 2 * np.pi, _DISC_SIDES, endpoint=False)
    rim = 50 * np.stack([np.cos(angles), np.sin(angles), 0 * angles], axis=1)
    low, up = np.arange(_DISC_SIDES), np.array([0, 0, 10])
    ahead, middle = np.roll(low, -1), np.full(_DISC_SIDES, 2 * _DISC_SIDES)
    faces = [
        np.stack([middle, ahead, low], axis=1),
        quads(low, ahead, ahead + _DISC_SIDES, low + _DISC_SIDES),
        np.stack([middle + 1, low + _DISC_SIDES, ahead + _DISC_SIDES], axis=1),
    ]
    _design(folder, Mesh(np.vstack([rim, rim + up, 0 * up, up]), np.concatenate(faces)))


def window_bake(folder: JobFolder) -> None:
    """A sun of irradiance 1 shines through a flat slab on to a wall."""
    job = TraceJob(
        objects=(_PIECE, _WALL), lights=(_SUN,), receiver="wall", shaper="piece", quality="draft"
    )
    folder.create(job, _piece_and_wall(_slab()))


def glossy_paint(folder: JobFolder) -> None:
    def shade(texels: np.ndarray, view: np.ndarray, light: np.ndarray) -> np.ndarray:
        gloss = normalized(view + light)[:, 2:] ** 40
        return np.asarray((np.array(WALL_COLOR) / np.pi + gloss / 2) * light[:, 2:])

    measured = goniometry.measure(shade, (1, 1), np.array([(0.0, 0.0), (1.0, 1.0)]), lambda _: None)
    job = LearnJob(name="paint", measurements="measurements.npz", quality="draft")
    folder.create(job, {job.measurements: measured.pack()})


def periscope(folder: JobFolder) -> None:
    """Each kind of light shines along +z, and a mirror turns it to a textured wall at y = 100."""
    image = Texture("image.npz")
    job = TraceJob(
        objects=(
            SceneObject("mirror", "mirror.npz", (Metal(),)),
            SceneObject("wall", "wall.npz", (Diffuse(texture=image),)),
            SceneObject("bulb", "bulb.npz", (Diffuse(),)),
        ),
        lights=(
            replace(_SUN, angle=2),
            Lamp("spot", (0, 10, -200), (4e4, 4e4, 4e4), 5, cone=Cone((0, 0, 1), 40, 0.5)),
            AreaLight("panel", (0, -10, -200), (0, 20, 0), (20, 0, 0), (100, 100, 100)),
            Glow("glow", "bulb", 0, (100, 100, 100)),
            Sky("sky", WHITE, image),
        ),
        receiver="wall",
    )
    inputs = {
        "mirror.npz": _rectangle((0, 0, 60), (90, 0, 0), (0, 90, 90)),
        "wall.npz": _rectangle((0, 100, 60), (200, 0, 0), (0, 0, 200)),
        "bulb.npz": _rectangle((40, 0, -200), (20, 0, 0), (0, 20, 0)),
        image.file: files.pack_arrays({"rgb": np.tile(WALL_COLOR, (4, 4, 1))}),
    }
    folder.create(job, inputs)


def _design(folder: JobFolder, piece: Mesh) -> None:
    """The picture is a bright ring on a dim ground."""
    across = np.linspace(-1, 1, _PICTURE_PIXELS)
    light = 0.1 + 0.9 * np.exp(-(((np.hypot(*np.meshgrid(across, across)) - 0.55) / 0.2) ** 2))
    rgba = np.dstack([light, light, light, np.ones_like(light)])
    target = Target(Picture("ring.npz", "ring"), OnReceiver("wall"), (_SUN.name,))
    job = DesignJob(
        objects=(_PIECE, _WALL),
        lights=(_SUN,),
        free=(FreeShape("piece"),),
        targets=(target,),
        quality="draft",
    )
    picture = files.pack_arrays({"rgba": rgba, "is_srgb": np.array(False)})
    folder.create(job, _piece_and_wall(piece) | {target.picture.file: picture})


def _slab() -> Mesh:
    return Relief((100, 100), np.full((2, 2), 10.0), np.eye(4)).solid()


def _piece_and_wall(piece: Mesh) -> dict[str, bytes]:
    return {
        _PIECE.mesh: InstancedMesh(piece.vertices, piece.faces).pack(),
        _WALL.mesh: _rectangle((0, 0, 310), (-1000, 0, 0), (0, 1000, 0)),
    }


def _rectangle(centre: Vector, right: Vector, up: Vector) -> bytes:
    uvs, faces = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)]), np.array([(0, 1, 2), (0, 2, 3)])
    return InstancedMesh(centre + (uvs - 0.5) @ np.array([right, up]), faces, uvs=uvs[faces]).pack()
