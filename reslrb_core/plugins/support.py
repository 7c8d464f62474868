"""What the integrator cannot do, said aloud, so that no result is silently wrong."""

from __future__ import annotations

from collections.abc import Iterator

import drjit as dr
import mitsuba as mi

from ..errors import ReslrbError
from ..tracer.reslrb.active import GEOMETRY, attached_keys, is_moving
from . import contents, probes
from .contents import label

_CAMERAS = ("PerspectiveCamera", "ThinLensCamera")
_STRENGTHS = {"radiance", "intensity", "irradiance", "scale", "texture", "data"}
# Their light ends at no hard edge of their own, so all of their pose has a gradient.
_MOVABLE = ("PointLight", "SpotLight", "AreaLight", "DirectionalEmitter", "EnvironmentMapEmitter")


def check_variant() -> None:
    if "_ad_" not in mi.variant() or mi.is_polarized:
        raise ReslrbError(
            f'The variant "{mi.variant()}" cannot run "reslrb". '
            'Use one with AD and without polarisation, such as "llvm_ad_rgb" or "cuda_ad_rgb".'
        )


def check_scene(params: mi.SceneParameters, sensor: mi.Sensor) -> None:
    if sensor.class_name() not in _CAMERAS:
        raise ReslrbError(
            f"Light paths cannot connect to the sensor {label(sensor)}. "
            'Use a "perspective" or a "thinlens" sensor.'
        )
    if mi.has_flag(sensor.film().flags(), mi.FilmFlags.Special):
        raise ReslrbError(f'The film {label(sensor.film())} is not supported. Use "hdrfilm".')
    for medium in contents.media(params, sensor):
        holder = label(params.hierarchy[medium][0] if medium in params.hierarchy else sensor)
        if medium.class_name() != "HomogeneousMedium":
            raise ReslrbError(
                f'{holder} has a medium that is not homogeneous, which "reslrb" does not trace. '
                'Use a "homogeneous" medium, or "prbvolpath".'
            )
        if _scatters(medium):
            raise ReslrbError(
                f'{holder} has a medium that scatters, which "reslrb" does not trace. '
                'Set its "albedo" to 0, or use "prbvolpath".'
            )


def missing_light(scene: mi.Scene, params: mi.SceneParameters, sensor: mi.Sensor) -> Iterator[str]:
    """A message for each object that would look darker than a path tracer shows it."""
    turning = mi.BSDFFlags.DeltaReflection | mi.BSDFFlags.DeltaTransmission
    if any(each.flags() & turning for each in contents.materials(params)):
        for shape in probes.mirrors_in_view(scene, sensor):
            yield (
                f'"reslrb" leaves out what is reflected or refracted in {label(shape)}: '
                "a light path cannot connect to the camera by way of a polished surface. "
                'Make it rough, or use "prb".'
            )


def missing_gradients(
    scene: mi.Scene, params: mi.SceneParameters, sensor: mi.Sensor
) -> Iterator[str]:
    """A message for each attached parameter whose gradient would be zero or incomplete."""
    shapes: dict[mi.Shape, None] = {}
    for key in attached_keys(params):
        owner = params.properties[key][2]
        if reason := _limit(params, key):
            yield f'"reslrb" does not give the whole gradient of "{key}": {reason}.'
        elif isinstance(owner, mi.Shape) and key.rpartition(".")[2] in GEOMETRY - {
            "vertex_normals"
        }:
            shapes[owner] = None
    if sensor not in scene.sensors() and attached_keys(mi.traverse(sensor)):
        yield f'"reslrb" gives no gradient for the sensor {label(sensor)}.'

    lamps = [each for each in scene.emitters() if is_moving(each) and each.class_name() in _MOVABLE]
    if scene.emitters() and (shapes or lamps):
        with dr.suspend_grad():
            found = list(probes.with_edges(scene, sensor, list(shapes), lamps))
        for node in found:
            yield (
                f'"reslrb" does not differentiate the edges of shadows and silhouettes, and '
                f'{label(node)} moves some. Where they matter, use "prb_projective".'
            )


def _scatters(medium: mi.Medium) -> bool:
    params = mi.traverse(medium)
    albedos = [entry[2] for key, entry in params.properties.items() if key.startswith("albedo.")]
    return any(each.max() > 0 for each in albedos)


def _limit(params: mi.SceneParameters, key: str) -> str | None:
    _, _, owner, flags = params.properties[key]
    parent, names = params.hierarchy[owner][0], key.split(".")
    if isinstance(owner, mi.Sensor):
        return "sensors are held fixed"
    is_lamp_shape = isinstance(owner, mi.Shape) and owner.is_emitter() and names[-1] in GEOMETRY
    if is_lamp_shape or (isinstance(owner, mi.Emitter) and names[-1] not in _STRENGTHS):
        lamp = owner.emitter() if is_lamp_shape else owner
        return None if lamp.class_name() in _MOVABLE else "only its strength is differentiated"
    if flags & mi.ParamFlags.NonDifferentiable:
        return "Mitsuba marks it as not differentiable"
    if isinstance(parent, mi.Volume | mi.Medium) and "albedo" in names:
        return "a medium does not scatter"
    if parent is not None and parent.class_name() == "Projector" and names[-1] == "data":
        return (
            "no light path leaves a projector's black texels" if _has_black(params[key]) else None
        )
    is_blend = isinstance(parent, mi.BSDF) and parent.class_name() == "BlendBSDF"
    if is_blend and isinstance(owner, mi.Texture) and _has_specular_lobe(parent):
        return "Mitsuba's blend does not give the pdf of a specular lobe"
    return None


def _has_black(texels: mi.TensorXf) -> bool:
    return bool(dr.any(dr.max(dr.detach(texels), axis=2) <= 0, axis=None))


def _has_specular_lobe(bsdf: mi.BSDF) -> bool:
    return mi.has_flag(bsdf.flags(), mi.BSDFFlags.Delta)
