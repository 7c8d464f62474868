"""Reading the panel's settings, and refusing those that cannot be worked on."""

from typing import Any

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.limits import DEFAULT_POLISH, NAMES, PRESETS, Limits, Preset
from ...reslrb_core.job.materials import checked_abbe
from ..stored.strength import greatest_strength

SURFACES = ("MESH", "CURVE", "FONT")
"""The types of object that have faces and take our modifiers."""

# By setting: its name in the panel, what to choose, the types that it takes, and their name.
_WANTED = {
    "shaper": ("piece", "the glass or the mirror", SURFACES, "a mesh, a curve or a text"),
    "receiver": ("receiver", "the wall or the table", SURFACES, "a mesh, a curve or a text"),
    "frame": ("picture frame", "an Empty", ("EMPTY",), "an Empty"),
    "camera": ("camera", "a camera", ("CAMERA",), "a camera"),
    "light": ("light", "a light", ("LIGHT",), "a light"),
    "target": ("picture", "an image, or type a text,", (), ""),
}


def shaper_entries(scene: Any) -> list[Any]:
    return [scene.reslrb, *scene.reslrb.more_shapers]


def target_entries(scene: Any) -> list[Any]:
    return [scene.reslrb, *scene.reslrb.more_targets]


def polish_of(scene: Any) -> float:
    return DEFAULT_POLISH if has_earlier_polish(scene.reslrb) else _as_typed(scene.reslrb.polish)


def has_earlier_polish(settings: Any) -> bool:
    """Whether an earlier release stored them, and left the polish at the default that it had.

    Choosing any of these sets the polish now, so that it is stored.
    """
    is_in_use = settings.shaper or settings.receiver or settings.target or settings.text
    return bool(is_in_use) and not settings.is_property_set("polish")


def strength_of(scene: Any) -> float:
    return _as_typed(greatest_strength(scene))


def abbe_of(scene: Any) -> float:
    return checked_abbe(_as_typed(scene.reslrb.abbe))


def preset_of(scene: Any) -> Preset | None:
    """That whose polish and limits the scene has."""
    settings = limits_of(scene), polish_of(scene)
    return next((each for each in PRESETS.values() if (each.limits, each.polish) == settings), None)


def limits_of(scene: Any) -> Limits:
    return Limits(**{name: _as_typed(getattr(scene.reslrb, name)) or None for name in NAMES})


def required(entry: Any, name: str) -> Any:
    if getattr(entry, name) is None:
        label, wanted, *_ = _WANTED[name]
        raise ReslrbError(f"The {label} is not set. Choose {wanted} under Optimize caustic.")
    return optional(entry, name)


def optional(entry: Any, name: str) -> Any:
    value, (label, _, kinds, noun) = getattr(entry, name), _WANTED[name]
    if value is None or not kinds:
        return value
    if value not in entry.id_data.objects[:]:
        raise ReslrbError(f'"{value.name}" is no longer in the scene. Choose another {label}.')
    if value.type not in kinds:
        raise ReslrbError(f'"{value.name}" is not {noun}. Convert it, or choose another {label}.')
    return value


def changeable(entry: Any, name: str) -> Any:
    """The object that is to get a result."""
    value = required(entry, name)
    if value.library:
        raise ReslrbError(f'"{value.name}" belongs to another file. Make it local.')
    return value


def frame_of(entry: Any) -> Any:
    """None once it is deleted, though the setting keeps it in the file."""
    return optional(entry, "frame") if entry.frame in entry.id_data.objects[:] else None


def receivers_of(entry: Any) -> list[Any]:
    """Its receiver, and the surfaces in its collection that are no pieces."""
    scene, collection = entry.id_data, entry.receiver_collection
    pieces = [each.shaper for each in shaper_entries(scene)]
    members = [
        each
        for each in (collection.all_objects if collection else ())
        if each.type in SURFACES and each not in pieces and each in scene.objects[:]
    ]
    if collection and not members:
        raise ReslrbError(
            f'The collection "{collection.name}" has no surface in this scene for the light to '
            "fall on. Put the wall or the table in it."
        )
    return list(dict.fromkeys(filter(None, [optional(entry, "receiver"), *members])))


def _as_typed(value: float) -> float:
    """Blender keeps single precision, in which 0.2 is 0.200000003."""
    return round(value, 6)
