"""The one scene. Fits, surveys, sheets, bakes and the doctor all trace through it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

import mitsuba as mi
import numpy as np

from ..job.description import DesignJob, SceneJob, TraceJob
from ..job.lights import Light
from ..job.materials import Glass, Material, Metal, file_of
from ..storage.folder import JobFolder
from ..tracer.emitters import Source
from ..tracer.path import Transport
from ..tracer.posed import PosedScene, PosedShape
from ..tracer.volumes import Volume
from .assets import Assets
from .bodies import Body, Part, motion_between, parts_of
from .boxes import Box
from .emitters import Emitter, emitter_of
from .materials import SmoothGlass, to_bsdf
from .opaque import color
from .state import Pose, SceneState
from .tint import TintTexture

# Every ray is tested against each body, so a bake of many pieces keeps only so many apart.
_MOST_MOVING_PIECES = 3


@dataclass
class _Materials:
    """Makes each BSDF once. Those that a state can change are kept by their object's name."""

    assets: Assets
    glass_reflects: bool
    tints: dict[str, TintTexture]
    bsdfs: dict[tuple[Material, str | None], mi.BSDF] = field(default_factory=dict)
    absorptions: dict[Material, mi.Color3f] = field(default_factory=dict)

    def __call__(self, material: Material, owner: str | None) -> mi.BSDF:
        if (material, owner) not in self.bsdfs:
            tint = self.tints.get(owner) if owner else None
            self.bsdfs[material, owner] = to_bsdf(material, self.assets, self.glass_reflects, tint)
        return self.bsdfs[material, owner]

    def absorption(self, glass: Glass) -> mi.Color3f:
        if glass not in self.absorptions:
            self.absorptions[glass] = color(glass.absorption)
        return self.absorptions[glass]

    @contextmanager
    def showing(self, state: SceneState) -> Iterator[None]:
        """Mitsuba reads a material's values from the material, so the state's are lent to it."""
        with ExitStack() as stack:
            for name, texture in self.tints.items():
                stack.enter_context(_lent(texture, "tint", state.tints.get(name)))
            for (_, owner), bsdf in self.bsdfs.items():
                if isinstance(bsdf, SmoothGlass) and owner and owner in state.indices:
                    stack.enter_context(_lent(bsdf, "index", state.indices[owner]))
            yield


@dataclass(frozen=True)
class Scene:
    """Its coordinates are the job's, shifted so that the first piece lies where floats are finest.

    Nothing in it changes. What does is in a `SceneState`, of which `state` is the job's own.
    """

    job: SceneJob
    assets: Assets
    from_job: np.ndarray
    bodies: tuple[Body, ...]
    state: SceneState
    _materials: _Materials
    _emitters: dict[Light, Emitter]

    @classmethod
    def load(
        cls,
        job: SceneJob,
        folder: JobFolder,
        earlier: Scene | None = None,
        *,
        glass_reflects: bool = False,
    ) -> Scene:
        """It takes over the bodies of an `earlier` scene that have only moved since."""
        assets, (named, moving, free) = Assets.read(job, folder), _roles(job)
        from_job = np.eye(4)
        from_job[:3, 3] = -Box.around(assets.meshes[named[0]].mesh().vertices).centre()
        colored = [each.object for each in job.free_colors()] if isinstance(job, DesignJob) else []
        tints = {name: TintTexture() for name in colored}
        materials = _Materials(assets, glass_reflects, tints)

        bodies: list[Body] = []
        poses: dict[str | None, Pose] = {None: Pose.of(np.eye(4))}
        for name in moving:
            motion = earlier._motion_to(name, job, assets) if earlier else None
            if earlier and motion is not None:
                bodies += [body for body in earlier.bodies if body.name == name]
                for part in (part for body in bodies for part in body.parts):
                    part.bsdf_of = materials  # or all the earlier scene's BSDFs would stay alive
                materials.bsdfs |= {
                    key: bsdf for key, bsdf in earlier._materials.bsdfs.items() if key[1] == name
                }
                before = np.linalg.inv(earlier.from_job) @ earlier.state.poses[name].matrix
                poses[name] = Pose.of(from_job @ motion @ before)
                continue
            parts, poses[name] = (
                parts_of([name], named, assets, from_job, materials),
                Pose.of(np.eye(4)),
            )
            # A form takes the place of one material's faces, which are then left out.
            bodies += [Body(name, (p,)) for p in parts] if name in free else [Body(name, parts)]
        others = [each.name for each in job.objects if each.name not in moving]
        if parts := parts_of(others, named, assets, from_job, materials):
            bodies.append(Body(None, parts))
        state = SceneState(poses, {light.name: light for light in job.lights})
        emitters = {light: emitter_of(light, assets, from_job) for light in job.lights}
        return cls(job, assets, from_job, tuple(bodies), state, materials, emitters)

    def moved(self, state: SceneState, name: str, motion: np.ndarray) -> SceneState:
        """The `state` after an object's rigid motion, which is given in the job's coordinates."""
        return state.moved(name, self.from_job @ motion @ np.linalg.inv(self.from_job))

    def to_own(self, name: str) -> np.ndarray:
        """From the job's coordinates to those of an object and of its forms."""
        return np.linalg.inv(self.state.poses[name].matrix) @ self.from_job

    def emitter(self, light: Light) -> Emitter:
        return self._emitters.get(light) or emitter_of(light, self.assets, self.from_job)

    def polished_bsdf(self, name: str, material: Glass | Metal) -> mi.BSDF:
        """For the shapes of a form. They have no UVs, so a texture gives its mean colour."""
        polished = replace(material, roughness=0.0, texture=None)
        if material.texture:
            mean = self.assets.images[material.texture.file].mean(axis=(0, 1))
            polished = replace(polished, color=tuple(mean.tolist()))
        return self._materials(polished, name)

    def shown(self, state: SceneState, hidden: Collection[str] = ()) -> list[Body]:
        """The bodies that are not `hidden`, and for which no form stands in."""

        def is_replaced(body: Body) -> bool:
            form = state.forms.get(body.name) if body.name else None
            return bool(form and body.parts[0].material == form.material)

        return [each for each in self.bodies if not (each.name in hidden or is_replaced(each))]

    def parts(self, state: SceneState, hidden: Collection[str] = ()) -> list[Part]:
        return [part for body in self.shown(state, hidden) for part in body.parts]

    def geometry(self, state: SceneState, hidden: Collection[str] = ()) -> PosedScene:
        members = [(b.bvh, state.poses[b.name].rigid) for b in self.shown(state, hidden)]
        shapes = (
            PosedShape(shape, state.poses[name].rigid)
            for name, form in state.forms.items()
            for shape in form.shapes
            if name not in hidden
        )
        return PosedScene(members, shapes)

    def box(self, state: SceneState, name: str) -> Box:
        """Around a named object, or around its form."""
        if name in state.forms:
            return state.forms[name].box.posed(state.poses[name].matrix)
        first, *others = (
            body.box_around(name).posed(state.poses[body.name].matrix)
            for body in self.bodies
            if any(part.owner == name for part in body.parts)
        )
        return Box.around(np.concatenate([b.corners() for b in (first, *others)]), first.axes)

    def bounds(self, state: SceneState, hidden: Collection[str] = ()) -> Box:
        boxes = [b.bounds.posed(state.poses[b.name].matrix) for b in self.shown(state, hidden)]
        boxes += [self.box(state, name) for name in state.forms]
        return Box.around(np.concatenate([box.corners() for box in boxes]))

    @contextmanager
    def transport(
        self,
        state: SceneState,
        source: Source,
        depths: tuple[int, int],
        absorbers: Sequence[mi.Shape],
        hidden: Collection[str] = (),
    ) -> Iterator[Transport]:
        """What the tracer follows. `depths` are the greatest, and where the roulette starts."""
        surfaces = defaultdict(list)
        for part in self.parts(state, hidden):
            surfaces[part.material, part.owner].append(part.shape)
        for name, form in state.forms.items():
            surfaces[form.material, name] += [shape.handle for shape in form.shapes]
        volumes = tuple(
            Volume(tuple(shapes), self._materials.absorption(glass))
            for (glass, _), shapes in surfaces.items()
            if isinstance(glass, Glass) and any(glass.absorption) and not glass.is_thin
        )
        geometry = self.geometry(state, hidden)
        with self._materials.showing(state):
            yield Transport(geometry, source, *depths, tuple(absorbers), volumes=volumes)

    def _motion_to(self, name: str, job: SceneJob, assets: Assets) -> np.ndarray | None:
        """How an object has moved in another job, if that is all that has happened to it."""
        if not (isinstance(job, TraceJob) and isinstance(self.job, TraceJob)):
            return None
        materials = assets.objects[name].materials
        if name in job.receivers():
            return None
        if name not in self.state.poses or materials != self.assets.objects[name].materials:
            return None
        for file in filter(None, map(file_of, materials)):
            if file in assets.networks or not np.array_equal(
                assets.images[file], self.assets.images[file]
            ):
                return None
        return motion_between(self.assets.meshes[name], assets.meshes[name])


def _roles(job: SceneJob) -> tuple[list[str], list[str], list[str]]:
    """The objects whose hits are told apart, those with a pose of their own, and the free ones."""
    if isinstance(job, DesignJob):
        free = [each.object for each in job.free]
        named = list(dict.fromkeys(free + job.receivers()))
        return named, named, free
    assert isinstance(job, TraceJob)
    moving = dict.fromkeys([*job.pieces()[:_MOST_MOVING_PIECES], job.receiver])
    return list(dict.fromkeys(job.pieces() + job.receivers())), list(moving), []


@contextmanager
def _lent(holder: object, name: str, value: object) -> Iterator[None]:
    own = getattr(holder, name)
    setattr(holder, name, value)
    try:
        yield
    finally:
        setattr(holder, name, own)
