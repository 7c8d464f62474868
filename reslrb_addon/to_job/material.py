"""Blender's materials as the job's."""

from dataclasses import dataclass, replace
from typing import Any

from ...reslrb_core.job.materials import (
    LEAST_ABBE,
    Diffuse,
    Glass,
    Metal,
    Plain,
    Plastic,
    Texture,
    Vector,
)
from .context import ExportContext
from .nodes import Node, output_of
from .sky import SkySettings, sky_settings
from .texture import export_color

_BLACK = (0.0, 0.0, 0.0)
_GLOSSY = ("BSDF_GLOSSY", "BSDF_ANISOTROPIC")
# Inputs that are not exported, with the values at which they do nothing.
_NEUTRAL = {
    "Alpha": 1,
    "Subsurface Weight": 0,
    "Coat Weight": 0,
    "Sheen Weight": 0,
    "Anisotropic": 0,
    "Anisotropy": 0,
    "Diffuse Roughness": 0,
    "Specular Tint": 1,
    "Thin Film Thickness": 0,
}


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


def export_material(material: Any, export_context: ExportContext) -> Shading:
    if material is None:
        return Shading(Diffuse())
    output = output_of(material)
    if output is None:
        return Shading(Diffuse(material.diffuse_color[:3]))
    return export_output(output, material.name, export_context)


def export_output(output: Node, owner: str, export_context: ExportContext) -> Shading:
    """For the output node of a material, a light or a world."""
    for socket in output.node.inputs[1:]:
        if source := output.source(socket.name):
            export_context.warn(f'"{owner}": the node "{source.name}" ({socket.name}) is left out.')
    return _Shaders(owner, export_context).read(output.source("Surface"))


@dataclass(frozen=True)
class _Shaders:
    owner: str
    export_context: ExportContext

    def read(self, shader: Node | None) -> Shading:
        if shader is None:
            return Shading(Diffuse(_BLACK))
        if shader.type == "MIX_SHADER":
            share = self._number(shader, 0)
            if 0 < share < 1:
                self._warn(f'"{shader.name}" is traced as the shader that it has more of')
            return self.read(shader.source(1 if share <= 0.5 else 2))
        if shader.type == "ADD_SHADER":
            return self._sum(shader)
        if shader.type in ("EMISSION", "BACKGROUND"):
            return Shading(Diffuse(_BLACK), self._emission(shader, "Color", "Strength"))
        self._note_what_is_left_out(shader)
        if shader.type == "BSDF_PRINCIPLED":
            emission = self._emission(shader, "Emission Color", "Emission Strength")
            return Shading(self._principled(shader), emission)
        return Shading(self._simple(shader))

    def _simple(self, shader: Node) -> Plain:
        if shader.type not in (*_GLOSSY, "BSDF_DIFFUSE", "BSDF_GLASS", "BSDF_REFRACTION"):
            if shader.type == "BSDF_TRANSPARENT":
                return Glass(1, *self._color(shader, "Color"), fresnel="none")
            self._warn(f'the node "{shader.name}" is traced as a plain diffuse surface')
            return Diffuse(shader.triple("Color")) if "Color" in shader.node.inputs else Diffuse()
        color, roughness = self._color(shader, "Color"), self._number(shader, "Roughness")
        if shader.type == "BSDF_DIFFUSE":
            if roughness:
                self._warn(f'the roughness of "{shader.name}" is left out')
            return Diffuse(*color)
        if shader.type in _GLOSSY:
            return Metal(*color, roughness)
        glass = Glass(self._number(shader, "IOR"), *color, roughness)
        if shader.type == "BSDF_GLASS":
            return glass
        if roughness:
            self._warn(f'"{shader.name}" is traced as rough glass, which also reflects')
        return replace(glass, fresnel="none")

    def _principled(self, shader: Node) -> Plain:
        metallic, clear = (self._number(shader, k) for k in ("Metallic", "Transmission Weight"))
        if 0 < metallic < 1 or (metallic < 1 and 0 < clear < 1):
            self._warn(f'"{shader.name}" is traced as wholly metal, glass or plastic, not a blend')
        roughness, ior = self._number(shader, "Roughness"), self._number(shader, "IOR")
        if metallic >= 0.5:
            return Metal(*self._color(shader, "Base Color"), roughness)
        if clear >= 0.5:
            # Its colour is that of light which has gone both in and out.
            color = self._color(shader, "Base Color", exponent=0.5)
            return Glass(ior, *color, roughness, abbe=self._abbe(shader))
        # The level scales the reflectance at normal incidence, and that sets the index.
        level = max(self._number(shader, "Specular IOR Level"), 0)
        root = min(abs(ior - 1) / (ior + 1) * (2 * level) ** 0.5, 0.9)
        color = self._color(shader, "Base Color")
        return Plastic(*color, roughness, (1 + root) / (1 - root)) if root else Diffuse(*color)

    def _abbe(self, shader: Node) -> float:
        """From Blender 5.3 on. The scale multiplies the dispersion, the inverse of this number."""
        key = "Transmission Dispersion"
        scale = self._number(shader, f"{key} Scale") if f"{key} Scale" in shader.node.inputs else 0
        abbe = self._number(shader, f"{key} Abbe Number") / scale if scale > 0 else 0
        if 0 < abbe < LEAST_ABBE:
            self._warn(
                f'the dispersion of "{shader.name}" is weakened to an Abbe number of {LEAST_ABBE}'
            )
        return max(abbe, LEAST_ABBE) if abbe > 0 else 0

    def _sum(self, shader: Node) -> Shading:
        first, second = (self.read(shader.source(index)) for index in (0, 1))
        reflecting = [s.material for s in (first, second) if s.material != Diffuse(_BLACK)]
        if len(reflecting) > 1 or (first.emission and second.emission):
            self._warn(f'"{shader.name}" is traced as its first shader')
        return Shading([*reflecting, first.material][0], first.emission or second.emission)

    def _emission(self, shader: Node, color_key: str, strength_key: str) -> Emission | None:
        strength = self._number(shader, strength_key)
        if strength <= 0:
            return None
        source = shader.source(color_key)
        if shader.type == "BACKGROUND" and source and source.type == "TEX_SKY":
            if turned := source.node.inputs[0].enabled and source.source(0):
                self._warn(f'the node "{turned.name}" is left out')
            return Emission((strength,) * 3, sky=sky_settings(source.node))
        (red, green, blue), texture = self._color(shader, color_key)
        radiance = (red * strength, green * strength, blue * strength)
        return Emission(radiance, texture) if any(radiance) else None

    def _note_what_is_left_out(self, shader: Node) -> None:
        for key in shader.node.inputs.keys():  # noqa: SIM118 (iterating gives sockets)
            if key in _NEUTRAL and self._number(shader, key) != _NEUTRAL[key]:
                self._warn(f'the {key} of "{shader.name}" is left out')
            elif key == "Normal" and (source := shader.source(key)):
                self._warn(f'the node "{source.name}" is left out')

    def _number(self, shader: Node, key: str | int) -> float:
        if source := shader.source(key):
            self._warn(f'the node "{source.name}" is left out. A plain value stands in')
        return shader.number(key)

    def _color(self, shader: Node, key: str, exponent: float = 1) -> tuple[Vector, Texture | None]:
        return export_color(shader, key, self.owner, self.export_context, exponent)

    def _warn(self, what: str) -> None:
        self.export_context.warn(f'"{self.owner}": {what}.')
