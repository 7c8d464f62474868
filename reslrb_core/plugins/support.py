"""What the integrator cannot do, said aloud, so that no result is silently wrong."""

from __future__ import annotations

from collections.abc import Iterator

import drjit as dr
import mitsuba as mi

from ..errors import ReslrbError
from ..tracer.reslrb.active import GEOMETRY, attached_keys

_EMITTER_STRENGTHS = {"radiance", "intensity", "irradiance", "scale", "texture", "data"}


def check_variant() -> None:
    if "_ad_" not in mi.variant() or mi.is_polarized:
        raise ReslrbError(
            f'The variant "{mi.variant()}" cannot run "reslrb". '
            'Use one with AD and without polarisation, such as "llvm_ad_rgb" or "cuda_ad_rgb".'
        )


def check_scene(scene: mi.Scene, sensor: mi.Sensor) -> None:
    if not _can_connect_to(sensor):
        raise ReslrbError(
            f"Light paths cannot connect to the sensor {_label(sensor)}. "
            'Use a "perspective" or a "thinlens" sensor.'
        )
    if mi.has_flag(sensor.film().flags(), mi.FilmFlags.Special):
        raise ReslrbError(f'The film {_label(sensor.film())} is not supported. Use "hdrfilm".')
    holders = [shape for shape in scene.shapes() if shape.is_medium_transition()]
    holders += [end for end in (sensor, *scene.emitters()) if end.get_medium()]
    if holders:
        raise ReslrbError(
            f'{_label(holders[0])} has a participating medium, which "reslrb" does not trace. '
            'Remove it, or use "prbvolpath".'
        )


def missing_gradients(scene: mi.Scene, sensor: mi.Sensor) -> Iterator[str]:
    """A message for each attached parameter whose gradient would be zero or incomplete."""
    params = mi.traverse(scene)
    for key in attached_keys(params):
        _, _, owner, flags = params.properties[key]
        if reason := _limit(key, owner, params.hierarchy[owner][0], flags):
            yield f'"reslrb" does not give the whole gradient of "{key}": {reason}.'
    if sensor not in scene.sensors() and attached_keys(mi.traverse(sensor)):
        yield f'"reslrb" gives no gradient for the sensor {_label(sensor)}.'


def _can_connect_to(sensor: mi.Sensor) -> bool:
    try:
        sensor.sample_direction(dr.zeros(mi.Interaction3f), mi.Point2f(0.5))
    except RuntimeError:
        return False
    # A meter on a shape answers with no pixel, and a batch answers otherwise under AD.
    return sensor.get_shape() is None and sensor.class_name() != "BatchSensor"


def _limit(key: str, owner: mi.Object, parent: mi.Object | None, flags: int) -> str | None:
    name = key.rpartition(".")[2]
    if flags & mi.ParamFlags.NonDifferentiable:
        return "Mitsuba marks it as not differentiable"
    if isinstance(owner, mi.Sensor):
        return "sensors are held fixed"
    if isinstance(owner, mi.Emitter) and name not in _EMITTER_STRENGTHS:
        return "only an emitter's strength is differentiated"
    if isinstance(owner, mi.Shape) and owner.is_emitter() and name in GEOMETRY:
        return "the light that a moving shape emits is held fixed"
    is_blend = isinstance(parent, mi.BSDF) and parent.class_name() == "BlendBSDF"
    if is_blend and isinstance(owner, mi.Texture) and _has_specular_lobe(parent):
        return "Mitsuba's blend does not give the pdf of a specular lobe"
    return None


def _has_specular_lobe(bsdf: mi.BSDF) -> bool:
    return mi.has_flag(bsdf.flags(), mi.BSDFFlags.Delta)


def _label(node: mi.Object) -> str:
    is_named = node.id() and not node.id().startswith("_unnamed")
    return f'"{node.id()}" ({node.class_name()})' if is_named else node.class_name()
