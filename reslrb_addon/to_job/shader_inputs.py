"""The inputs of a material's shaders. One that is not read, and does something, gets a warning."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from ...reslrb_core.job.materials import Texture, Vector
from .context import ExportContext
from .nodes import Node
from .texture import export_color

# Inputs that are not traced, with the values at which they do next to nothing.
_NEUTRAL: dict[str, tuple[float | Vector, ...]] = {
    "Alpha": (1,),
    "Subsurface Weight": (0,),
    "Coat Weight": (0,),
    "Sheen Weight": (0,),
    "Anisotropic": (0,),
    "Anisotropy": (0,),
    "Roughness": (0,),
    "Diffuse Roughness": (0,),
    "Specular Tint": (1,),
    "Edge Tint": (1, (0.695, 0.726, 0.770)),
    "Thin Film Thickness": (0,),
    "Normal": (0,),
}
# These do nothing while the one that they belong to is neutral.
_DEPENDENT = (
    *("Subsurface Radius", "Subsurface Scale", "Subsurface IOR", "Subsurface Anisotropy"),
    *("Coat Roughness", "Coat IOR", "Coat Tint", "Coat Normal", "Sheen Roughness", "Sheen Tint"),
    *("Anisotropic Rotation", "Rotation", "Tangent", "Thin Film IOR"),
)


@dataclass(frozen=True)
class Inputs:
    owner: str
    export_context: ExportContext
    _read: set[str | int] = field(default_factory=set)

    @contextmanager
    def all_of(self, shader: Node) -> Iterator["Inputs"]:
        """Names those of its inputs that the block has neither read nor passed over."""
        inputs = Inputs(self.owner, self.export_context)
        yield inputs
        for key in shader.input_names():
            if key not in inputs._read and key not in _DEPENDENT and not _is_neutral(shader, key):
                source = shader.source(key)
                by = f', from the node "{source.name}",' if source else ""
                self.warn(f'the {key} of "{shader.name}"{by} is left out')

    def pass_over(self, *keys: str) -> None:
        """Those that Cycles makes no use of either, as the shader is set."""
        self._read.update(keys)

    def number(self, shader: Node, key: str | int) -> float:
        self._constant(shader, key)
        return shader.number(key)

    def triple(self, shader: Node, key: str) -> np.ndarray:
        self._constant(shader, key)
        return np.maximum(shader.triple(key), 0)

    def optional(self, shader: Node, key: str) -> float:
        """Zero in a Blender that has no such input."""
        return self.number(shader, key) if key in shader.input_names() else 0

    def color(
        self, shader: Node, key: str | int, exponent: float = 1
    ) -> tuple[Vector, Texture | None]:
        self._read.add(key)
        return export_color(shader, key, self.owner, self.export_context, exponent)

    def warn(self, what: str) -> None:
        self.export_context.warn(f'"{self.owner}": {what}.')

    def _constant(self, shader: Node, key: str | int) -> None:
        self._read.add(key)
        if source := shader.source(key):
            self.warn(f'the node "{source.name}" is left out. A plain value stands in')


def _is_neutral(shader: Node, key: str) -> bool:
    if key not in _NEUTRAL or shader.source(key):
        return False
    return any(np.allclose(shader.triple(key), each, rtol=0, atol=1e-3) for each in _NEUTRAL[key])
