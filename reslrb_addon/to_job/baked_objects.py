"""Which objects a bake is of."""

from typing import Any

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.materials import casts_caustics
from ..stored.learnt import is_learnt
from .material import glance_at
from .settings import SURFACES, optional, receivers_of, required, shaper_entries, target_entries


def baked_objects(scene: Any) -> tuple[list[Any], list[Any]]:
    """The receivers and the pieces. If no piece is chosen, all glass and metal objects are."""
    receivers = [each for entry in target_entries(scene) for each in receivers_of(entry)]
    receivers = list(dict.fromkeys(receivers)) or [required(scene.reslrb, "receiver")]
    for each in receivers:
        if each.library:
            raise ReslrbError(f'"{each.name}" belongs to another file. Make it local.')
    pieces = [optional(entry, "shaper") for entry in shaper_entries(scene) if entry.shaper]
    return receivers, list(dict.fromkeys(pieces)) or list(filter(_is_shiny, scene.objects))


def _is_shiny(each: Any) -> bool:
    slots = each.material_slots if each.type in SURFACES and not each.hide_render else ()
    # A learnt material is traced as it was learnt, which a piece's is not.
    materials = (slot.material for slot in slots if not is_learnt(slot.material))
    return any(casts_caustics(glance_at(m).material) for m in materials)
