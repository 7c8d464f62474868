"""Surface shaders as the job's materials, and what they emit."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from ...reslrb_core.job.materials import (
    BLACK,
    LEAST_ABBE,
    Diffuse,
    Glass,
    Metal,
    Plain,
    Plastic,
    Texture,
    Vector,
)
from ..arrays import triple
from .light_path import depends_on_ray, share_for_light
from .nodes import Node
from .shader_inputs import Inputs
from .sky import SkySettings, sky_settings

_GGX = ("GGX", "MULTI_GGX")


@dataclass(frozen=True)
class Emission:
    radiance: Vector
    texture: Texture | None = None
    sky: SkySettings | None = None
    """Those of a Sky Texture, which multiplies the radiance."""


@dataclass(frozen=True)
class Shading:
    material: Plain
    emission: Emission | None = None
    is_transparent: bool = False
    """Whether Cycles finds the lamps behind it by itself."""


def transparent(color: Vector, texture: Texture | None = None) -> Shading:
    return Shading(Glass(1, color, texture, fresnel="none"), is_transparent=True)


def read_surface(node: Node, key: str | int, inputs: Inputs) -> Shading:
    """Of what is linked to this input."""
    shader = node.source(key)
    if shader is None or not shader.is_shader:
        # A colour in place of a shader is an emission.
        return Shading(Diffuse(BLACK), _emission(node, key, 1, inputs))
    if shader.type == "MIX_SHADER":
        return read_surface(shader, _chosen(shader, inputs), inputs)
    if shader.type == "ADD_SHADER":
        return _sum(shader, inputs)
    if shader.type not in _BY_TYPE:
        inputs.warn(f'the node "{shader.name}" is traced as a plain diffuse surface')
        has_color = "Color" in shader.input_names()
        return Shading(Diffuse(shader.triple("Color")) if has_color else Diffuse())
    with inputs.all_of(shader) as own:
        return _BY_TYPE[shader.type](shader, own)


def _chosen(mix: Node, inputs: Inputs) -> int:
    """The input that stands for the whole of a Mix Shader."""
    share = share_for_light(mix)
    sides = {index: list(_leaves(mix.source(index))) for index in (1, 2)}
    clear = [i for i, leaves in sides.items() if {n.type for n in leaves} == {"BSDF_TRANSPARENT"}]
    glassy = [index for index, leaves in sides.items() if any(map(_refracts, leaves))]
    # Artists let shadow rays through glass, as a stand-in for the caustic that we trace.
    if clear and glassy and depends_on_ray(mix):
        return glassy[0]
    if share in (0, 1):
        return 1 + int(share)
    if clear and glassy:
        inputs.warn(f'"{mix.name}" is traced as its glass, without the Transparent BSDF')
        return glassy[0]
    if share is not None:
        inputs.warn(f'"{mix.name}" is traced as the shader that it has more of')
        return 1 if share <= 0.5 else 2
    source = mix.source(0)
    assert source
    inputs.warn(f'the node "{source.name}" is left out, and "{mix.name}" is its first shader')
    return 1


def _leaves(shader: Node | None) -> Iterator[Node]:
    if shader and shader.type in ("MIX_SHADER", "ADD_SHADER"):
        for index in (-2, -1):
            yield from _leaves(shader.source(index))
    elif shader:
        yield shader


def _refracts(shader: Node) -> bool:
    if shader.type == "BSDF_PRINCIPLED":
        return shader.number("Metallic") < 0.5 <= shader.number("Transmission Weight")
    return shader.type in ("BSDF_GLASS", "BSDF_REFRACTION")


def _sum(shader: Node, inputs: Inputs) -> Shading:
    both = [read_surface(shader, index, inputs) for index in (0, 1)]
    reflecting = [each for each in both if each.material != Diffuse(BLACK)]
    if len(reflecting) > 1 or all(each.emission for each in both):
        inputs.warn(f'"{shader.name}" is traced as its first shader')
    return replace([*reflecting, *both][0], emission=both[0].emission or both[1].emission)


def _emitter(shader: Node, inputs: Inputs) -> Shading:
    strength = inputs.number(shader, "Strength")
    return Shading(Diffuse(BLACK), _emission(shader, "Color", strength, inputs))


def _diffuse(shader: Node, inputs: Inputs) -> Shading:
    return Shading(Diffuse(*inputs.color(shader, "Color")))


def _glossy(shader: Node, inputs: Inputs) -> Shading:
    return Shading(Metal(*inputs.color(shader, "Color"), _roughness(shader, inputs)))


def _metallic(shader: Node, inputs: Inputs) -> Shading:
    roughness = _roughness(shader, inputs)
    if shader.node.fresnel_type == "F82":
        return Shading(Metal(*inputs.color(shader, "Base Color"), roughness))
    index = inputs.triple(shader, "IOR") + 1j * inputs.triple(shader, "Extinction")
    head_on = np.abs((index - 1) / (index + 1)) ** 2
    return Shading(Metal(triple(head_on), roughness=roughness))


def _glass(shader: Node, inputs: Inputs) -> Shading:
    color, texture = inputs.color(shader, "Color")
    if texture:
        inputs.warn(f'the reflection of "{shader.name}" is traced without its image')
    ior, roughness = inputs.number(shader, "IOR"), _roughness(shader, inputs)
    return Shading(Glass(ior, color, texture, roughness, reflection=color))


def _refraction(shader: Node, inputs: Inputs) -> Shading:
    if roughness := inputs.number(shader, "Roughness"):
        inputs.warn(f'"{shader.name}" is traced as rough glass, which also reflects')
    ior = inputs.number(shader, "IOR")
    return Shading(Glass(ior, *inputs.color(shader, "Color"), roughness, fresnel="none"))


def _transparent(shader: Node, inputs: Inputs) -> Shading:
    return transparent(*inputs.color(shader, "Color"))


def _principled(shader: Node, inputs: Inputs) -> Shading:
    metallic, clear = (inputs.number(shader, key) for key in ("Metallic", "Transmission Weight"))
    if 0 < metallic < 1 or (metallic < 1 and 0 < clear < 1):
        inputs.warn(f'"{shader.name}" is traced as wholly metal, glass or plastic, not a blend')
    # Each of these belongs to only one of the three.
    inputs.pass_over("Specular IOR Level", "Thin Wall", _DISPERSION, _ABBE)
    roughness, ior = _roughness(shader, inputs), inputs.number(shader, "IOR")
    strength = inputs.number(shader, "Emission Strength")
    emission = _emission(shader, "Emission Color", strength, inputs)
    if metallic >= 0.5:
        return Shading(Metal(*inputs.color(shader, "Base Color"), roughness), emission)
    if clear >= 0.5 and inputs.optional(shader, "Thin Wall"):
        if roughness:
            inputs.warn(f'the roughness of the thin wall "{shader.name}" is left out')
        pane = Glass(ior, *inputs.color(shader, "Base Color"), is_thin=True)
        return Shading(pane, emission, is_transparent=not roughness)
    if clear >= 0.5:
        # Its colour is that of light which has gone both in and out.
        color = inputs.color(shader, "Base Color", exponent=0.5)
        return Shading(Glass(ior, *color, roughness, abbe=_abbe(shader, inputs)), emission)
    # The level scales the reflectance at normal incidence, and that sets the index.
    level = max(inputs.number(shader, "Specular IOR Level"), 0)
    root = min(abs(ior - 1) / (ior + 1) * (2 * level) ** 0.5, 0.9)
    color = inputs.color(shader, "Base Color")
    matte = Plastic(*color, roughness, (1 + root) / (1 - root)) if root else Diffuse(*color)
    return Shading(matte, emission)


_DISPERSION, _ABBE = "Transmission Dispersion Scale", "Transmission Dispersion Abbe Number"
_BY_TYPE: dict[str, Callable[[Node, Inputs], Shading]] = {
    "EMISSION": _emitter,
    "BACKGROUND": _emitter,
    "BSDF_DIFFUSE": _diffuse,
    "BSDF_GLOSSY": _glossy,
    "BSDF_ANISOTROPIC": _glossy,
    "BSDF_METALLIC": _metallic,
    "BSDF_GLASS": _glass,
    "BSDF_REFRACTION": _refraction,
    "BSDF_TRANSPARENT": _transparent,
    "BSDF_PRINCIPLED": _principled,
}


def _roughness(shader: Node, inputs: Inputs) -> float:
    roughness = inputs.number(shader, "Roughness")
    if roughness and shader.node.distribution not in _GGX:
        inputs.warn(f'"{shader.name}" is traced with the distribution GGX')
    return roughness


def _abbe(shader: Node, inputs: Inputs) -> float:
    """The scale multiplies the dispersion, which is the inverse of this number."""
    scale = min(inputs.optional(shader, _DISPERSION), 1)
    abbe = inputs.number(shader, _ABBE) / scale if scale > 0 else 0
    if 0 < abbe < LEAST_ABBE:
        inputs.warn(
            f'the dispersion of "{shader.name}" is weakened to an Abbe number of {LEAST_ABBE}'
        )
    return max(abbe, LEAST_ABBE) if abbe > 0 else 0


def _emission(shader: Node, key: str | int, strength: float, inputs: Inputs) -> Emission | None:
    inputs.pass_over(str(key))
    if strength < 0:
        inputs.warn(f'the emission of "{shader.name}" is left out: a light cannot be negative')
    if strength <= 0:
        return None
    source = shader.source(key)
    if shader.type in ("BACKGROUND", "OUTPUT_WORLD") and source and source.type == "TEX_SKY":
        if turned := source.node.inputs[0].enabled and source.source(0):
            inputs.warn(f'the node "{turned.name}" is left out')
        return Emission((strength,) * 3, sky=sky_settings(source.node))
    (red, green, blue), texture = inputs.color(shader, key)
    radiance = (red * strength, green * strength, blue * strength)
    return Emission(radiance, texture) if any(radiance) else None
