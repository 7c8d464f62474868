"""What a job asks for. Lengths are millimetres. docs/job-format.md is the reference.

Stored jobs must keep opening: a new field needs a default, and anything else a new FORMAT.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from ..errors import ReslrbError
from .lights import Glow, Light, Sky
from .materials import Glass, Material, Vector

FORMAT = 1

Quality = Literal["draft", "standard", "final"]
QUALITIES: tuple[Quality, ...] = get_args(Quality)

_GREATEST_IOR = 4.1  # germanium, the densest lens material in use


@dataclass(frozen=True)
class SceneObject:
    name: str
    mesh: str
    materials: tuple[Material, ...]

    def __post_init__(self) -> None:
        if not self.materials:
            raise ReslrbError(f'"{self.name}" has no materials. List at least one.')


@dataclass(frozen=True)
class FreeShape:
    object: str
    start: str | None = None
    """A file with the shaped face to go on from. None starts from the object as it is."""
    kind: Literal["shape"] = "shape"


@dataclass(frozen=True)
class Picture:
    file: str
    name: str
    """What the user calls it, for messages."""


@dataclass(frozen=True)
class Placement:
    """`right` spans the picture's width. `up` is only a direction: the picture keeps its aspect."""

    centre: Vector
    right: Vector
    up: Vector


@dataclass(frozen=True)
class OnReceiver:
    object: str
    placement: Placement | None = None
    """None fits the picture into the patch that the unshaped piece lights."""
    kind: Literal["receiver"] = "receiver"


@dataclass(frozen=True)
class Target:
    picture: Picture
    view: OnReceiver
    lights: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class SceneJob:
    """What jobs of all kinds hold."""

    quality: Quality = "standard"
    seed: int = 0
    objects: tuple[SceneObject, ...]
    lights: tuple[Light, ...]

    def __post_init__(self) -> None:
        if self.quality not in QUALITIES:
            raise ReslrbError(f"The quality is {self.quality!r}. Use {', '.join(QUALITIES)}.")
        if not (isinstance(self.seed, int) and 0 <= self.seed < 2**32):
            raise ReslrbError(f"The seed is {self.seed}. Use a whole number from 0 to {2**32 - 1}.")
        self._check_objects(light.object for light in self.lights if isinstance(light, Glow))
        self._check_lights(())

    def object_named(self, name: str) -> SceneObject:
        return next(each for each in self.objects if each.name == name)

    def input_files(self) -> list[str]:
        textures = [material.texture for each in self.objects for material in each.materials]
        textures += [light.texture for light in self.lights if isinstance(light, Glow | Sky)]
        return [each.mesh for each in self.objects] + [each.file for each in textures if each]

    def _check_objects(self, used: Iterable[str]) -> None:
        _check_names("object", [each.name for each in self.objects], used)

    def _check_lights(self, used: Iterable[str]) -> None:
        _check_names("light", [each.name for each in self.lights], used)


@dataclass(frozen=True, kw_only=True)
class DesignJob(SceneJob):
    free: tuple[FreeShape, ...]
    targets: tuple[Target, ...]
    kind: Literal["design"] = "design"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_objects([f.object for f in self.free] + [t.view.object for t in self.targets])
        self._check_lights(name for target in self.targets for name in target.lights)
        for free in self.free:
            _check_index(self.object_named(free.object))

    def input_files(self) -> list[str]:
        starts = [free.start for free in self.free if free.start]
        return super().input_files() + starts + [target.picture.file for target in self.targets]


@dataclass(frozen=True, kw_only=True)
class TraceJob(SceneJob):
    """Maps the light that falls on `receiver`, and in close-up that which `shaper` casts."""

    receiver: str
    shaper: str | None = None
    kind: Literal["trace"] = "trace"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_objects(name for name in (self.receiver, self.shaper) if name is not None)


Job = DesignJob | TraceJob


def _check_names(noun: str, defined: list[str], used: Iterable[str]) -> None:
    counts = Counter(defined)
    for name, count in counts.items():
        if count > 1:
            raise ReslrbError(f'{count} {noun}s are named "{name}". Give each a name of its own.')
    for name in used:
        if name not in counts:
            raise ReslrbError(f'There is no {noun} named "{name}". Add it, or name another.')


def _check_index(piece: SceneObject) -> None:
    for material in piece.materials:
        if isinstance(material, Glass) and not 1 < material.ior <= _GREATEST_IOR:
            raise ReslrbError(
                f'The index of refraction (ior) of "{piece.name}" is {material.ior:g}. '
                f"Use one above 1 and up to {_GREATEST_IOR}: acrylic has 1.49."
            )
