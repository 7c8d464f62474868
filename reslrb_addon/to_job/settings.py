"""Reading the panel's settings, and refusing those that cannot be worked on."""

from typing import Any

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.limits import NAMES, Limits

_WANTED = {
    "shaper": ("the glass object", "MESH", "a mesh"),
    "receiver": ("the wall", "MESH", "a mesh"),
    "frame": ("an Empty", "EMPTY", "an Empty"),
    "camera": ("a camera", "CAMERA", "a camera"),
    "light": ("a light", "LIGHT", "a light"),
    "target": ("an image", "", ""),
}


def shaper_entries(scene: Any) -> list[Any]:
    return [scene.reslrb, *scene.reslrb.more_shapers]


def target_entries(scene: Any) -> list[Any]:
    return [scene.reslrb, *scene.reslrb.more_targets]


def polish_of(scene: Any) -> float:
    return _as_typed(scene.reslrb.polish)


def limits_of(scene: Any) -> Limits:
    return Limits(**{name: _as_typed(getattr(scene.reslrb, name)) or None for name in NAMES})


def required(entry: Any, name: str) -> Any:
    if getattr(entry, name) is None:
        raise ReslrbError(
            f"The {name} is not set. Choose {_WANTED[name][0]} under Optimize caustic."
        )
    return optional(entry, name)


def optional(entry: Any, name: str) -> Any:
    value, (_, kind, noun) = getattr(entry, name), _WANTED[name]
    if value is None or not kind:
        return value
    if value not in entry.id_data.objects[:]:
        raise ReslrbError(f'"{value.name}" is no longer in the scene. Choose another {name}.')
    if value.type != kind:
        raise ReslrbError(f'"{value.name}" is not {noun}. Convert it, or choose another {name}.')
    return value


def changeable(entry: Any, name: str) -> Any:
    """The object that is to get a result."""
    value = required(entry, name)
    if value.library:
        raise ReslrbError(f'"{value.name}" belongs to another file. Make it local.')
    return value


def _as_typed(value: float) -> float:
    """Blender keeps single precision, in which 0.2 is 0.200000003."""
    return round(value, 6)
