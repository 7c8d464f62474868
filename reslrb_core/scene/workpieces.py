"""All that is free in a design. The targets' rigs share it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import mitsuba as mi
import numpy as np

from ..errors import ReslrbError
from ..geometry.carving import Carving, Shape
from ..geometry.mesh import Mesh, moved, normalized
from ..geometry.relief import Relief
from ..job.description import AsItIs, DesignJob, FreeShape, InCamera, SceneObject
from ..job.lights import Light
from ..job.materials import Glass, Material, Metal, casts_caustics
from ..storage import files
from ..storage.folder import JobFolder
from ..tracer.shapes.mesh import LooseMesh
from ..tracer.shapes.slab import HeightField
from .blank import facing_box, slab_of
from .bsdfs import RefractingGlass, to_bsdf
from .displaced_piece import DisplacedPiece, most_relief_of
from .emitters import emitter_of
from .finishing import finished
from .model import Model
from .opaque import vector
from .patches import patches_of
from .pieces import CarvedPiece, Piece, heights_under
from .survey import Survey, survey
from .tint import Tint


@dataclass(frozen=True)
class Values:
    """Of what is free, by object. One that is not listed is as it was given, or white."""

    faces: Mapping[str, Sequence[HeightField]] = field(default_factory=dict)
    colors: Mapping[str, mi.TensorXf] = field(default_factory=dict)


AS_GIVEN = Values()


class Workpieces:
    """The first sits at the origin, where single precision is finest, with its face along +z.

    Which face that is depends on the `key` light.
    """

    def __init__(self, job: DesignJob, folder: JobFolder, key: Light) -> None:
        self.job, self.folder, self._key = job, folder, key
        self.polish = job.polish
        self.names = list(dict.fromkeys(free.object for free in job.free))
        self.is_matte = not any(
            casts_caustics(each) for name in self.names for each in job.object_named(name).materials
        )
        meshes = {n: folder.read_mesh(job.object_named(n).mesh).mesh() for n in self.names}
        self._onwards = {name: self._onward(mesh) for name, mesh in meshes.items()}
        self.models = {f.object: self._model(f, meshes[f.object]) for f in job.free_shapes()}
        self._surveys: dict[str, Survey] = {}
        blanks = {free.object: self._blank(free) for free in job.free_shapes()}
        colored = [free.object for free in job.free_colors()]
        boxes = {
            name: facing_box(mesh, self._line_of_sight(mesh))
            for name, mesh in meshes.items()
            if name in colored or name not in blanks
        }
        to_job = np.eye(4)
        if blanks:
            to_job = next(iter(blanks.values())).reliefs[0].to_world
        else:
            to_job[:3, :3], to_job[:3, 3] = (
                boxes[self.names[0]].axes.T,
                boxes[self.names[0]].centre(),
            )
        self.from_job = np.linalg.inv(to_job)

        self.tints = {
            name: Tint(box, self.from_job) for name, box in boxes.items() if name in colored
        }
        self.unshaped = {name: box for name, box in boxes.items() if name not in blanks}
        self.pieces = {name: self._piece(name, blank) for name, blank in blanks.items()}
        self.is_displaced = any(isinstance(each, DisplacedPiece) for each in self.pieces.values())
        self.finished = {
            free.object: self._finished(free.object, meshes[free.object])
            for free in job.free
            if isinstance(free, AsItIs) and free.object not in (*blanks, *colored)
            if _is_plain_optic(job.object_named(free.object))
        }
        """Pieces that are traced as they are, but for their polish."""

    def corners(self, values: Values) -> np.ndarray:
        """Points that surround all of it."""
        shaped = [piece.corners(values.faces.get(name)) for name, piece in self.pieces.items()]
        unshaped = [moved(box.corners(), self.from_job) for box in self.unshaped.values()]
        return np.concatenate(shaped + unshaped)

    @contextmanager
    def bound(
        self, values: Values, ior_offset: mi.Float | None = None, abbe: mi.Float | None = None
    ) -> Iterator[None]:
        """Mitsuba reads a material's values from the material, so they are lent to it."""
        glasses = [p.bsdf for p in self.pieces.values() if isinstance(p.bsdf, RefractingGlass)]

        def lend(
            colors: Mapping[str, mi.TensorXf], offset: mi.Float | None, abbe: mi.Float | None
        ) -> None:
            for name, tint in self.tints.items():
                tint.texels = colors.get(name)
            for glass in glasses:
                glass.ior_offset, glass.other_abbe = offset, abbe

        lend(values.colors, ior_offset, abbe)
        try:
            yield
        finally:
            lend({}, None, None)

    def onward_at(self, name: str) -> np.ndarray:
        """The way that the key light travels there, in the job's coordinates."""
        return self._onwards[name]

    def material_of(self, name: str) -> Material:
        """The one that is shaped, or the first."""
        if name in self.models:
            return self.models[name].material
        return self.job.object_named(name).materials[0]

    def _model(self, free: FreeShape, mesh: Mesh) -> Model:
        piece = self.job.object_named(free.object)
        stored, may_move = self.folder.read_mesh(piece.mesh), self._may_move(free, mesh)
        return Model.of(piece, stored, may_move, self._onwards[piece.name])

    def _blank(self, free: FreeShape) -> Shape:
        model, onward = self.models[free.object], self._onwards[free.object]
        slab = slab_of(free, model, onward)
        if slab and not self._holds_receiver(model, slab.reliefs[0]):
            return slab
        found = self._surveys[model.name] = survey(model, self.job, self.folder, self._key)
        return patches_of(free, model, found, 2 * most_relief_of(model, self.job))

    def _holds_receiver(self, model: Model, slab: Relief) -> bool:
        """As a box of water holds the floor of its pool."""
        if not isinstance(model.material, Glass):
            return False
        thickness, to_slab = slab.heights.max(), np.linalg.inv(slab.to_world)
        middle = Relief((slab.size[0] / 2, slab.size[1] / 2), np.full((3, 3), thickness), np.eye(4))
        for name in set(self.job.receivers()) - {model.name}:
            receiver = self.folder.read_mesh(self.job.object_named(name).mesh).mesh()
            if (heights_under(receiver.transformed(to_slab), middle) > 0).all():
                return True
        return False

    def _piece(self, name: str, blank: Shape) -> Piece:
        model = self.models[name]
        bsdf = model.bsdf(self.folder, self.tints.get(name))
        if not isinstance(blank, Carving):
            return Piece(name, blank, bsdf, self.from_job)
        if name not in self._surveys:
            return CarvedPiece(name, blank, bsdf, self.from_job)
        return DisplacedPiece(model, blank, self._surveys.pop(name), self.job, bsdf, self.from_job)

    def _finished(self, name: str, mesh: Mesh) -> LooseMesh:
        """Its shaped side is taken to be the one that we would have shaped."""
        (material,) = self.job.object_named(name).materials
        axes = self.unshaped[name].axes @ self.from_job[:3, :3].T
        if isinstance(material, Glass):
            axes = axes * np.array([[-1], [1], [-1]])
        bsdf = to_bsdf(material, self.folder, glass_reflects=False)
        return finished(mesh.transformed(self.from_job), bsdf, axes, self.polish)

    def _may_move(self, free: FreeShape, mesh: Mesh) -> np.ndarray:
        if free.group is None:
            return np.ones(len(mesh.vertices), bool)
        path = self.folder.input_file(free.group.file)
        weights = files.read_arrays(path, "weights")["weights"]
        if weights.shape != mesh.vertices.shape[:1]:
            raise files.damaged(path)
        if not (weights > 0).any():
            raise ReslrbError(
                f'The vertex group "{free.group.name}" of "{free.object}" is empty. '
                "Assign to it the vertices that may move."
            )
        return np.asarray(weights > 0)

    def _onward(self, mesh: Mesh) -> np.ndarray:
        emitter = emitter_of(self._key, self.job, self.folder, np.eye(4))
        incoming = emitter.towards(mi.Point3f(vector(_middle(mesh))), mi.Point2f(0.5))
        return np.nan_to_num(incoming.direction.numpy()[:, 0]).astype(float)

    def _line_of_sight(self, mesh: Mesh) -> np.ndarray:
        """Towards whoever should see the colour's image the right way round."""
        view = self.job.targets[0].view
        if self.is_matte and isinstance(view, InCamera):
            return normalized(view.position - _middle(mesh))
        return -self._onward(mesh)


def _middle(mesh: Mesh) -> np.ndarray:
    return np.asarray((mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2)


def _is_plain_optic(piece: SceneObject) -> bool:
    material, *others = piece.materials
    return isinstance(material, Glass | Metal) and not (others or material.texture)
