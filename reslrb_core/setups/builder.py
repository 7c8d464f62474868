"""Any scene as a design job, put together in Python from the records of job.json."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import ReslrbError
from ..io.given_meshes import MeshSource, mesh_from, numbers
from ..io.job_meshes import no_vertex_order
from ..job.description import AsItIs, DesignJob, FreeColor, FreeShape, SceneObject, Target
from ..job.lights import SUN_ANGLE, Light, Sun
from ..job.limits import ACRYLIC_ABBE, DEFAULT_POLISH
from ..job.materials import Glass
from ..job.own_loss import OwnLoss
from ..job.results import Progress
from ..launch.process import Device
from ..storage import codec, files
from ..storage.folder import JobFolder, picture_file_name
from ..storage.sizes import MOST_MESH_BYTES
from .flags import PathName
from .jobs import run_new
from .picture_sources import PictureSource, picture_or_words
from .report import Report

_DEFAULTS = {"polish": DEFAULT_POLISH, "counts_other_light": True}
_FILE_KEYS = ("file", "start")


class SceneBuilder:
    """Objects, lights, what is free and what is to be painted. Lengths are millimetres.

    Each `kind` and its keys are those of job.json, and are checked as they are added. Where
    job.json names a further file, give an .npz file or a dict of the arrays that it would hold.
    `settings` are the job's other keys, such as `quality`, `polish` and `limits`.

    Unless `polish` is 0, the piece is to be made: a sun without an `angle` has the real one's, its
    glass without an `abbe` has acrylic's, and `dark_edges` is true.
    """

    def __init__(self, **settings: object) -> None:
        self._settings = settings
        self._objects: list[SceneObject] = []
        self._lights: list[Light] = []
        self._free: list[FreeShape | FreeColor | AsItIs] = []
        self._targets: list[Target] = []
        self._files: dict[str, bytes] = {}
        self._read_from_files: set[str] = set()
        self._without_angle: set[str] = set()
        self._without_abbe: set[tuple[str, int]] = set()

    def add_object(
        self,
        name: str,
        mesh: MeshSource,
        *materials: Mapping[str, object],
        pose: ArrayLike | None = None,
    ) -> None:
        """`mesh` is a file, a trimesh or arrays, which the 4 x 4 `pose` moves into the scene.

        A material is such as {"kind": "glass", "ior": 1.49}. Without one, the object is matte.
        """
        geometry = mesh_from(mesh, f'The `mesh` of "{name}"')
        if pose is not None:
            geometry = replace(geometry, poses=_checked_pose(pose, name) @ geometry.poses)
        file = f"mesh-{len(self._objects) + 1}.npz"
        keys = {"name": name, "mesh": file, "materials": materials or [{"kind": "diffuse"}]}
        self._objects.append(self._record(SceneObject, keys, f'the object "{name}"'))
        self._files[file] = geometry.pack()
        self._without_abbe |= {(name, n) for n, each in enumerate(materials) if "abbe" not in each}
        if isinstance(mesh, str | PathLike):
            self._read_from_files.add(name)

    def add_light(self, name: str, kind: str, **keys: object) -> None:
        """`kind` is "sun", "lamp", "area", "glow" or "sky"."""
        keys |= {"name": name, "kind": kind}
        self._lights.append(self._record(Light, keys, f'the light "{name}"'))
        if kind == "sun" and "angle" not in keys:
            self._without_angle.add(name)

    def add_free(self, name: str, kind: str = "shape", **keys: object) -> None:
        """Let the fit change the "shape" or the "color" of an object that has been added."""
        _check_name("name", name, "object", self._objects)
        if keys.get("group") and name in self._read_from_files:
            raise no_vertex_order(name)
        keys |= {"object": name, "kind": kind}
        self._free.append(self._record(FreeShape | FreeColor | AsItIs, keys, f'the free "{name}"'))

    def add_target(
        self,
        picture: PictureSource | None = None,
        receiver: str | None = None,
        *,
        text: str | None = None,
        font: PathName | None = None,
        invert: bool = False,
        placement: Mapping[str, ArrayLike] | None = None,
        seen_from: ArrayLike | None = None,
        lights: Iterable[str] | None = None,
        exposure: float | None = None,
    ) -> None:
        """Paint `picture` or `text` on the object `receiver`, with `lights` or else with all.

        `placement` has the picture's "centre", "right" and "up". None finds where the light lands.
        With `seen_from`, it is the window through which a camera there sees the picture.
        """
        if receiver is not None or seen_from is None:
            _check_name("receiver", receiver, "object", self._objects)
        names = [lights] if isinstance(lights, str) else list(() if lights is None else lights)
        if lights is not None and not names:
            raise ReslrbError("`lights` is empty. Name a light, or leave it out to use all.")
        for name in names:
            _check_name("lights", name, "light", self._lights)
        view: dict[str, object] = {"kind": "receiver", "object": receiver, "placement": placement}
        if seen_from is not None:
            view |= {"kind": "camera", "position": seen_from}
        given = picture_or_words(picture, text, font)
        file = picture_file_name(Path(given.picture.file), len(self._targets))
        keys = self._plain({"view": view, "lights": names, "exposure": exposure})
        keys["picture"] = asdict(replace(given.picture, file=file, invert=bool(invert)))
        self._targets.append(_decoded(Target, keys, f'the target "{given.picture.short_name()}"'))
        self._files[file] = given.content

    def write(self, out: PathName, **settings: object) -> None:
        """Write the job into the new or empty folder `out`, for `run_job` or a batch."""
        JobFolder(Path(out)).create(*self._job(settings))

    def design(
        self,
        out: PathName,
        *,
        loss: OwnLoss | None = None,
        device: Device = "auto",
        on_progress: Callable[[Progress], None] | None = None,
        **settings: object,
    ) -> Report:
        """Write the job into the new or empty folder `out`, and run it."""
        return run_new(*self._job(settings), Path(out), device, on_progress, loss)

    def _job(self, settings: dict[str, object]) -> tuple[DesignJob, dict[str, bytes]]:
        lights = tuple(each.name for each in self._lights)
        lists: dict[str, tuple[str, list[Any]]] = {
            "objects": ("add_object", self._objects),
            "lights": ("add_light", self._lights),
            "free": ("add_free", self._free),
            "targets": (
                "add_target",
                [replace(t, lights=t.lights or lights) for t in self._targets],
            ),
        }
        keys = self._plain(_DEFAULTS | self._settings | settings)
        for key, (method, records) in lists.items():
            if key in keys:
                raise ReslrbError(f"`{key}` is no setting. Use {method}.")
            if not records:
                raise ReslrbError(f'The scene has nothing under "{key}". Call {method} first.')
            keys[key] = [codec.parse_json(codec.to_json(each)) for each in records]
        job = _decoded(DesignJob, keys, "the scene")
        if job.polish and job.free_shapes():
            job = replace(self._real(job), dark_edges=keys.get("dark_edges", True))
        return job, {name: self._files[name] for name in job.input_files()}

    def _real(self, job: DesignJob) -> DesignJob:
        """With the sun's disc and the glass's dispersion, where they were left out."""
        shaped = {free.object for free in job.free_shapes()}

        def dispersing(each: SceneObject) -> SceneObject:
            materials = (
                replace(material, abbe=ACRYLIC_ABBE)
                if isinstance(material, Glass) and (each.name, n) in self._without_abbe
                else material
                for n, material in enumerate(each.materials)
            )
            return replace(each, materials=tuple(materials)) if each.name in shaped else each

        lights = (
            replace(each, angle=SUN_ANGLE)
            if isinstance(each, Sun) and each.name in self._without_angle
            else each
            for each in job.lights
        )
        return replace(job, objects=tuple(map(dispersing, job.objects)), lights=tuple(lights))

    def _record(self, kind: Any, keys: Mapping[str, object], what: str) -> Any:
        return _decoded(kind, self._plain(keys), what)

    def _plain(self, value: object, key: str = "") -> Any:
        """As JSON would hold it. What stands for a file is kept, and its name takes its place."""
        if key in _FILE_KEYS and value is not None:
            name = f"arrays-{len(self._files) + 1}.npz"
            self._files[name] = _packed(value, key)
            return name
        if isinstance(value, Mapping):
            return {name: self._plain(each, name) for name, each in value.items()}
        if isinstance(value, np.ndarray | np.generic):
            return value.tolist()
        return list(map(self._plain, value)) if isinstance(value, list | tuple) else value


def _decoded(kind: Any, keys: dict[str, Any], what: str) -> Any:
    try:
        return codec.from_data(kind, keys)
    except ReslrbError as error:
        raise ReslrbError(f"Mend {what}. {error}") from None


def _packed(given: object, key: str) -> bytes:
    if isinstance(given, Mapping):
        return files.pack_arrays({k: numbers(v, f"`{key}`, under {k},") for k, v in given.items()})
    if isinstance(given, str | PathLike) and Path(given).suffix.lower() == ".npz":
        return files.read(Path(given), MOST_MESH_BYTES)
    raise ReslrbError(f'`{key}` must be an .npz file, or a dict of arrays such as {{"rgb": ...}}.')


def _checked_pose(pose: ArrayLike, name: str) -> np.ndarray:
    matrix = numbers(pose, f'The `pose` of "{name}"')
    if (
        matrix.shape != (4, 4)
        or not np.allclose(matrix[3], (0, 0, 0, 1))
        or not np.linalg.det(matrix)
    ):
        raise ReslrbError(
            f'The `pose` of "{name}" is no pose. Give a 4 x 4 matrix that can be inverted, and '
            "whose last row is 0, 0, 0, 1."
        )
    return matrix


def _check_name(argument: str, name: object, noun: str, added: Iterable[Any]) -> None:
    if name not in (names := [each.name for each in added]):
        others = f", or name one of: {', '.join(names)}" if names else ""
        raise ReslrbError(f"`{argument}` is {name!r}, which is no {noun}. Add it first{others}.")
