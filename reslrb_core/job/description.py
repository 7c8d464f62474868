"""What a job asks for. Lengths are millimetres. docs/job-format.md is the reference.

Stored jobs must keep opening: a new field needs a default, and anything else a new FORMAT.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral, Real
from pathlib import PurePath
from typing import Literal, get_args

from ..errors import ReslrbError
from .lights import Glow, Light
from .limits import (
    DEFAULT_POLISH,
    NO_LIMITS,
    Limits,
    checked_layer_height,
    checked_polish,
    checked_waviness,
)
from .materials import Glass, Learnt, Material, Vector, casts_caustics, checked_abbe, file_of

FORMAT = 1

Quality = Literal["draft", "standard", "final"]
QUALITIES: tuple[Quality, ...] = get_args(Quality)
Side = Literal["auto", "entry", "both"]
"""By itself, the side that light leaves by, unless a vertex group holds only the other."""

FACE_ARRAYS = ("points", "back_points")
"""In the file that a shape starts from: a grid for each of its free faces."""

_GREATEST_DEPTH, MOST_INSTANCES = 1024, 16
LEAST_RESOLUTION, MOST_RESOLUTION = 64, 2048
MOST_FRAMES = 1000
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
class VertexGroup:
    name: str
    file: str
    """Holds `weights`, one for each vertex of the mesh. Those above zero may move."""


@dataclass(frozen=True)
class FreeShape:
    object: str
    start: str | None = None
    """A file with the shaped faces to go on from. None starts from the object as it is."""
    side: Side = "auto"
    group: VertexGroup | None = None
    top: float | None = None
    """The height above the back at which the face's highest point is held.

    None holds its lowest point on the unshaped face.
    """
    kind: Literal["shape"] = "shape"


@dataclass(frozen=True)
class FreeColor:
    object: str
    kind: Literal["color"] = "color"


@dataclass(frozen=True)
class AsItIs:
    """Nothing of it changes, but its light is the one that is predicted."""

    object: str
    kind: Literal["nothing"] = "nothing"


@dataclass(frozen=True)
class Picture:
    file: str
    name: str
    """What the user calls it, for messages."""
    invert: bool = False
    is_text: bool = False
    """Whether the file holds a text, which is then its name."""

    def short_name(self) -> str:
        return self.name if self.is_text else PurePath(self.name).name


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
class InCamera:
    """The picture as it is seen from `position`, through a window at `placement`."""

    position: Vector
    placement: Placement
    object: str | None = None
    """The receiver. None stands for every matte surface."""
    kind: Literal["camera"] = "camera"


@dataclass(frozen=True)
class Camera:
    """The shot is seen from `position`, through a window at `placement`."""

    position: Vector
    placement: Placement
    aspect: float
    """The window's height over its width."""


@dataclass(frozen=True)
class Target:
    picture: Picture
    view: OnReceiver | InCamera
    lights: tuple[str, ...]
    exposure: float | None = None
    """For free colours: the picture's value per unit of light. None is as bright as can be."""

    def __post_init__(self) -> None:
        if self.exposure is not None and not self.exposure > 0:
            raise ReslrbError(f'The exposure of "{self.picture.name}" must be above zero.')


@dataclass(frozen=True, kw_only=True)
class _AnyJob:
    quality: Quality = "standard"
    seed: int = 0

    def __post_init__(self) -> None:
        if self.quality not in QUALITIES:
            raise ReslrbError(f"The quality is {self.quality!r}. Use {', '.join(QUALITIES)}.")
        if not (isinstance(self.seed, int) and 0 <= self.seed < 2**32):
            raise ReslrbError(f"The seed is {self.seed}. Use a whole number from 0 to {2**32 - 1}.")


@dataclass(frozen=True, kw_only=True)
class SceneJob(_AnyJob):
    objects: tuple[SceneObject, ...]
    lights: tuple[Light, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_objects(light.object for light in self.lights if isinstance(light, Glow))
        self._check_lights(())

    def object_named(self, name: str) -> SceneObject:
        return next(each for each in self.objects if each.name == name)

    def disperses(self) -> bool:
        materials = (material for each in self.objects for material in each.materials)
        return any(isinstance(each, Glass) and each.abbe for each in materials)

    def input_files(self) -> list[str]:
        names = [file_of(material) for each in self.objects for material in each.materials]
        names += [file for light in self.lights for file in light.input_files()]
        return [each.mesh for each in self.objects] + list(filter(None, names))

    def _check_objects(self, used: Iterable[str]) -> None:
        _check_names("object", [each.name for each in self.objects], used)

    def _check_lights(self, used: Iterable[str]) -> None:
        _check_names("light", [each.name for each in self.lights], used)


@dataclass(frozen=True, kw_only=True)
class DesignJob(SceneJob):
    free: tuple[FreeShape | FreeColor | AsItIs, ...]
    targets: tuple[Target, ...]
    limits: Limits = NO_LIMITS
    polish: float = DEFAULT_POLISH
    """The sigma of the Gaussian by which finishing rounds the shaped faces.

    Zero is for a piece that is only rendered.
    """
    max_depth: int = 15
    instances: int = 1
    counts_other_light: bool = False
    """Whether the light that reaches the frame past the pieces counts. If not, it is masked off."""
    warnings: tuple[str, ...] = ()
    """From whoever wrote the job, for its report and its sheet."""
    resolution: int | None = None
    """The pixels along a picture's longer side. None takes what the scene and the picture allow."""
    sheet_abbe: float = 0.0
    """For glass without an Abbe number of its own: the sheet shows the fringes of this one."""
    layer_height: float | None = None
    """That of the printer, for the sheet. None is a piece that is milled."""
    has_own_loss: bool = False
    """Whether it is fitted by a loss of the caller's, which no folder can hold."""
    waviness: float | None = None
    """What the process leaves on a face, in microns RMS. None is that of a mill or a printer."""
    strength: float = 1.0
    """Of the picture: from 0, the pieces as they were modelled, to all that the limits allow."""
    camera: Camera | None = None
    """An automatic frame lies where this camera sees it, and reads upright from there."""
    keeps_look: bool = False
    """Whether a slab is somebody's model, whose relief then has a limit by default."""
    dark_edges: bool = False
    """Whether a slab's edges are sawn or covered, and so pass on no light."""
    kind: Literal["design"] = "design"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.free and self.targets):
            raise ReslrbError('List at least one entry under "free", and one under "targets".')
        checked_polish(self.polish)
        checked_resolution(self.resolution)
        checked_abbe(self.sheet_abbe)
        checked_strength(self.strength)
        checked_layer_height(self.layer_height)
        checked_waviness(self.waviness)
        if not 3 <= self.max_depth <= _GREATEST_DEPTH:
            raise ReslrbError(f'"max_depth" is {self.max_depth}. Use 3 to {_GREATEST_DEPTH}.')
        if not (isinstance(self.instances, int) and 1 <= self.instances <= MOST_INSTANCES):
            raise ReslrbError(f"There are {self.instances} instances. Use 1 to {MOST_INSTANCES}.")
        self._check_objects([free.object for free in self.free] + self.receivers())
        self._check_lights(name for target in self.targets for name in target.lights)
        for (name, kind), count in Counter((f.object, f.kind) for f in self.free).items():
            if count > 1:
                raise ReslrbError(f'The {kind} of "{name}" is free {count} times. List it once.')
        for free in self.free_shapes():
            _check_index(self.object_named(free.object))
        for name in (free.object for free in self.free_colors()):
            if any(isinstance(each, Learnt) for each in self.object_named(name).materials):
                raise ReslrbError(f'A learnt material has no colour to fit. Give "{name}" another.')

    def free_shapes(self) -> list[FreeShape]:
        return [free for free in self.free if isinstance(free, FreeShape)]

    def free_colors(self) -> list[FreeColor]:
        return [free for free in self.free if isinstance(free, FreeColor)]

    def receivers(self) -> list[str]:
        return [target.view.object for target in self.targets if target.view.object is not None]

    def input_files(self) -> list[str]:
        names = [free.start for free in self.free_shapes() if free.start]
        names += [free.group.file for free in self.free_shapes() if free.group]
        return super().input_files() + names + [target.picture.file for target in self.targets]


@dataclass(frozen=True, kw_only=True)
class CheckJob(DesignJob):
    """Tells what the design would reach, without fitting it."""

    kind: Literal["check"] = "check"  # type: ignore[assignment]


@dataclass(frozen=True, kw_only=True)
class TraceJob(SceneJob):
    """Maps the light that falls on the receivers by way of the shapers."""

    receiver: str
    shaper: str | None = None
    more_receivers: tuple[str, ...] = ()
    more_shapers: tuple[str, ...] = ()
    is_frame: bool = False
    """One of an animation's: it gets fewer paths, and may be dark."""
    finds_receivers: bool = False
    """Whether any other matte object that the caustic noticeably reaches is a receiver too."""
    kind: Literal["trace"] = "trace"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check_objects(self.receivers() + self._shapers())

    def receivers(self) -> list[str]:
        return [self.receiver, *self.more_receivers]

    def pieces(self) -> list[str]:
        """The shapers that have glass or metal. Without any shaper, all the objects that do."""
        shiny = [each.name for each in self.objects if any(map(casts_caustics, each.materials))]
        return [name for name in dict.fromkeys(self._shapers() or shiny) if name in shiny]

    def _shapers(self) -> list[str]:
        return [name for name in (self.shaper, *self.more_shapers) if name is not None]


@dataclass(frozen=True, kw_only=True)
class LearnJob(_AnyJob):
    """Trains a network on the `measurements` of a material."""

    name: str
    measurements: str
    source: str = ""
    """A digest of what was measured. The result keeps it, to tell when that has changed."""
    kind: Literal["learn"] = "learn"

    def input_files(self) -> list[str]:
        return [self.measurements]


@dataclass(frozen=True)
class Frame:
    number: int
    design: DesignJob
    morphs_into: DesignJob | None = None
    """The same scene with another picture."""
    morph: float = 0.0
    """How far the light has moved from the one picture to the other, from 0 to 1."""

    def designs(self) -> list[DesignJob]:
        return [self.design, self.morphs_into] if self.morphs_into else [self.design]


@dataclass(frozen=True, kw_only=True)
class AnimationJob:
    """Shapes the same pieces for each of its frames, starting from the frame before."""

    frames: tuple[Frame, ...]
    writes_shapes: bool = True
    """Whether each frame gets a mesh and a picture of its light, beside its relief."""
    kind: Literal["animation"] = "animation"

    def __post_init__(self) -> None:
        check_frame_count(len(self.frames))
        if any(a.number >= b.number for a, b in pairwise(self.frames)):
            raise ReslrbError("The frames are out of order. List them by rising number, once each.")
        first = self.frames[0].design
        for frame in self.frames:
            if not 0 <= frame.morph <= bool(frame.morphs_into):
                raise ReslrbError(
                    f'The morph of frame {frame.number} must be from 0 to 1, with "morphs_into".'
                )
            for design in frame.designs():
                _check_is_frame_of(first, design, frame.number)

    def designs(self) -> list[DesignJob]:
        return [design for frame in self.frames for design in frame.designs()]

    def input_files(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.designs() for name in each.input_files()))


Job = DesignJob | CheckJob | TraceJob | LearnJob | AnimationJob


def check_frame_count(count: int, size: str = "") -> None:
    if not 1 <= count <= MOST_FRAMES:
        raise ReslrbError(
            f"The animation has {count:,} frames{size}. Use 1 to {MOST_FRAMES:,} at a time."
        )


def checked_resolution(resolution: object) -> int | None:
    if resolution is None:
        return None
    if isinstance(resolution, Integral) and LEAST_RESOLUTION <= int(resolution) <= MOST_RESOLUTION:
        return int(resolution)
    raise ReslrbError(
        f"The resolution is {resolution!r}. "
        f"Use a whole number of pixels from {LEAST_RESOLUTION} to {MOST_RESOLUTION}."
    )


def checked_strength(strength: object) -> float:
    if isinstance(strength, Real) and not isinstance(strength, bool) and 0 <= float(strength) <= 1:
        return float(strength)
    raise ReslrbError(f"The picture's strength is {strength!r}. Use a number from 0 to 1.")


def _check_is_frame_of(first: DesignJob, design: DesignJob, number: int) -> None:
    for free in design.free:
        if not isinstance(free, FreeShape) or free.start:
            raise ReslrbError(
                f'An animation can only give "{free.object}" new shapes. '
                "Let its shape alone change, and fit its colour as a still."
            )
    shared = [([f.object for f in j.free], len(j.targets), j.quality) for j in (first, design)]
    if shared[0] != shared[1]:
        raise ReslrbError(
            f"Frame {number} has other pieces, more or fewer pictures, or another quality than "
            "the first. Keep those the same."
        )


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
