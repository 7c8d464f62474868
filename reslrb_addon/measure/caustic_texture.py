"""What a bake adds to a receiver, as Cycles shades it, laid out by the receiver's UVs.

A caustic is often small beside its table. So the whole map is taken coarsely, and only the part
that is bright at its full resolution. Rows run upwards, as in Blender's images.
"""

import math
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ..apply.node_builder import NodeBuilder, editable_copy
from ..apply.splicing import emits
from ..arrays import read_values
from ..stored.bake import SOFTNESS, STRENGTH, TINT, Bake, trees_in
from .workbench import workbench

_COARSE = 256
_MOST_SAMPLES, _SAMPLES_IN_ALL = 32, 2**21
_BRIGHT = 0.02  # of the peak
_MARGIN = 4  # texels
_TEXELS_ACROSS_LIGHT, _LEAST_RESOLUTION = 768, 1024


@dataclass(frozen=True)
class Patches:
    coarse: np.ndarray
    fine: np.ndarray
    corner: np.ndarray
    """The row and the column at which the fine one starts."""

    def image(self, resolution: int) -> np.ndarray:
        places = (np.arange(resolution) + 0.5) / resolution * _COARSE - 0.5
        weights = np.maximum(1 - np.abs(places.clip(0, _COARSE - 1)[:, None] - range(_COARSE)), 0)
        weights = weights.astype(np.float32)
        image = np.dstack([weights @ band @ weights.T for band in self.coarse.transpose(2, 0, 1)])
        (row, column), (rows, columns, _) = self.corner, self.fine.shape
        image[row : row + rows, column : column + columns] = self.fine
        return image


class CausticTexture:
    """At the scene's present frame."""

    def __init__(self, bake: Bake, receiver: Any, uv_map: str) -> None:
        self._bake, self._receiver, self._uv_map = bake, receiver, uv_map
        whole = np.zeros(2), np.ones(2), np.full(2, _COARSE)
        # A sheet may be lit from either side.
        sides = {is_back: self._side(is_back, *whole, samples=4) for is_back in (False, True)}
        total = sum(each.sum() for each in sides.values())
        self._sides = [side for side, light in sides.items() if light.sum() > _BRIGHT * total]
        self._coarse = sum((sides[each] for each in self._sides), np.zeros_like(sides[False]))
        level = self._coarse.max(axis=2)
        bright = np.argwhere(level >= _BRIGHT * level.max())
        self._low = np.maximum(bright.min(axis=0) - _MARGIN, 0) / _COARSE
        self._high = np.minimum(bright.max(axis=0) + 1 + _MARGIN, _COARSE) / _COARSE

    def fitting_resolution(self, most: int) -> int:
        wanted = _TEXELS_ACROSS_LIGHT / (self._high - self._low).max()
        return int(min(max(2 ** math.ceil(math.log2(wanted)), _LEAST_RESOLUTION), most))

    def patches(self, resolution: int) -> Patches:
        low, high = np.floor(self._low * resolution), np.ceil(self._high * resolution)
        size = (high - low).astype(int)
        samples = int(np.clip(_SAMPLES_IN_ALL // size.prod(), 2, _MOST_SAMPLES))
        fine = np.zeros((*size, 3), np.float32)
        for is_back in self._sides:
            fine += self._side(is_back, low / resolution, high / resolution, size, samples)
        return Patches(self._coarse, fine, low.astype(int))

    def _side(
        self, is_back: bool, low: np.ndarray, high: np.ndarray, size: np.ndarray, samples: int
    ) -> np.ndarray:
        """Between these corners of the map. All three are by row and column."""
        context: Any = bpy.context
        source, depsgraph = context.scene, context.evaluated_depsgraph_get()
        shown = self._receiver.evaluated_get(depsgraph)
        mesh: Any = bpy.data.meshes.new_from_object(
            shown, preserve_all_data_layers=True, depsgraph=depsgraph
        )
        image: Any = bpy.data.images.new("ResLRB texture", *size[::-1].tolist(), float_buffer=True)
        materials = [
            _target(s.material and s.material.original, image) for s in shown.material_slots
        ]
        try:
            with workbench(mesh) as (scene, each):
                _set_up(scene, source, samples)
                each.matrix_world, each.color = shown.matrix_world, shown.color
                for index, material in enumerate(materials):
                    mesh.materials[index] = material
                if is_back:
                    mesh.flip_normals()
                uvs = read_values(mesh.uv_layers[self._uv_map].uv, "vector", 2)
                window = mesh.uv_layers.new(name=image.name)
                uvs = (uvs - low[::-1]) / (high - low)[::-1]
                window.uv.foreach_set("vector", uvs.astype("f4").ravel())
                mesh.uv_layers.active = window
                light = self._emission(each, image, mark=1)
                trees = (tree for material in materials for tree in trees_in(material.node_tree))
                if any(emits(node) for tree in trees for node in tree.nodes):
                    light -= self._emission(each, image, mark=0)
                return np.asarray(np.maximum(light, 0))
        finally:
            bpy.data.batch_remove([image, *materials])

    def _emission(self, each: Any, image: Any, mark: float) -> np.ndarray:
        each[self._bake.receiver_mark] = float(mark)
        each.update_tag(refresh={"OBJECT"})
        try:
            bpy.ops.object.bake(type="EMIT", margin=_MARGIN, margin_type="EXTEND", use_clear=True)
        except RuntimeError as error:
            reason = str(error).strip()
            raise ReslrbError(f'Cycles cannot bake "{self._receiver.name}". {reason}') from None
        pixels = np.empty((*image.size[:][::-1], 4), np.float32)
        image.pixels.foreach_get(pixels.ravel())
        return pixels[..., :3]


def _target(material: Any, image: Any) -> Any:
    """A copy, which Cycles bakes into the image."""
    copy = editable_copy(material, image.name, (0, 0, 0))
    copy.node_tree.nodes.active = NodeBuilder(copy.node_tree).node(
        "ShaderNodeTexImage", image=image
    )
    return copy


def _set_up(scene: Any, source: Any, samples: int) -> None:
    if not hasattr(scene, "cycles"):
        raise ReslrbError("A texture needs Cycles. Enable it among the add-ons.")
    scene.render.engine, scene.frame_current = "CYCLES", source.frame_current
    scene.render.fps, scene.render.fps_base = source.render.fps, source.render.fps_base
    cycles = scene.cycles
    cycles.samples, cycles.use_denoising, cycles.use_adaptive_sampling = samples, False, False
    for name in {STRENGTH, TINT, SOFTNESS} & set(source.keys()):
        scene[name] = source[name]
