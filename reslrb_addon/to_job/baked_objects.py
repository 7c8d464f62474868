"""Which objects a bake is of."""

from collections.abc import Callable
from functools import cache
from typing import Any

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.materials import Glass, Metal
from ..stored.learnt import is_learnt
from .material import glance_at
from .settings import SURFACES, optional, receivers_of, required, shaper_entries, target_entries

# Cycles finds the light of a rougher metal by itself.
_ROUGHEST_MIRROR = 0.2


def baked_objects(scene: Any) -> tuple[list[Any], list[Any]]:
    """The receivers that are chosen, and all that casts a caustic, the chosen pieces first."""
    receivers = [each for entry in target_entries(scene) for each in receivers_of(entry)]
    receivers = list(dict.fromkeys(receivers)) or [required(scene.reslrb, "receiver")]
    for each in receivers:
        if each.library:
            raise ReslrbError(f'"{each.name}" belongs to another file. Make it local.')
    pieces = [optional(entry, "shaper") for entry in shaper_entries(scene) if entry.shaper]
    others = sorted(filter(caster_test(scene), scene.objects), key=lambda each: each.name_full)
    return receivers, list(dict.fromkeys(pieces + others))


def caster_test(scene: Any) -> Callable[[Any], bool]:
    """Whether an object casts a caustic without being chosen as a piece."""
    collection, is_shiny = scene.reslrb.caster_collection, cache(_is_shiny)
    allowed = set(collection.all_objects) if collection else None

    def casts(each: Any) -> bool:
        is_shown = each.type in SURFACES and not each.hide_render
        slots = each.material_slots if is_shown and (allowed is None or each in allowed) else ()
        return any(is_shiny(slot.material) for slot in slots)

    return casts


def finds_receivers(scene: Any) -> bool:
    """A collection of receivers keeps the caustic to those that are chosen."""
    return not any(entry.receiver_collection for entry in target_entries(scene))


def _is_shiny(material: Any) -> bool:
    # A learnt material is traced as it was learnt, which a piece's is not.
    if is_learnt(material):
        return False
    shading = glance_at(material)
    if isinstance(shading.material, Metal):
        return shading.material.roughness <= _ROUGHEST_MIRROR
    return isinstance(shading.material, Glass) and not shading.is_transparent
