"""Cycles as a goniometer. Each pixel sees one facet, turned to a pair of directions."""

from pathlib import Path
from typing import Any

import bpy
import numpy as np
from mathutils import Vector

from ...reslrb_core.geometry.mesh import Mesh, normalized
from ..apply.meshes import to_blender
from ..to_job.picture import read_pixels
from .coordinates import PREFIX, read_from_attributes
from .specimen import Specimen, SurfacePoints

_ACROSS = 128
_FACETS = _ACROSS**2
_CORNERS = 0.3 * np.array([(-0.866, -0.5), (0.866, -0.5), (0, 1)])  # in pixels
_CAMERA_PIXELS = 100


class Goniometer:
    """It changes the material's nodes."""

    def __init__(self, specimen: Specimen, material: Any, scratch: Path) -> None:
        self._specimen, self._needed = specimen, read_from_attributes(material.node_tree)
        faces = np.arange(3 * _FACETS).reshape(-1, 3)
        self._mesh = mesh = to_blender(Mesh(np.zeros((faces.size, 3)), faces), "Facets")
        mesh.materials.append(material)
        for name in specimen.uv_maps:
            mesh.uv_layers.new(name=name).active_render = name == specimen.main_map
        for name in specimen.colors:
            mesh.color_attributes.new(name, "FLOAT_COLOR", "POINT")
        mesh.color_attributes.default_color_name = specimen.main_colors
        for name in self._needed:
            mesh.attributes.new(PREFIX + name, "FLOAT_VECTOR", "POINT")
        self._scene, self._sun = _new_scene(mesh, specimen.pixel, scratch / "slice.exr")

    def shade(
        self, points: SurfacePoints, texels: np.ndarray, view: np.ndarray, light: np.ndarray
    ) -> np.ndarray:
        """The BRDF times the light's cosine."""
        cosine = float(view[0] @ light[0])
        self._sun.rotation_euler = (
            Vector((np.sqrt(1 - cosine**2), 0, cosine)).to_track_quat("Z", "Y").to_euler()
        )
        aside = normalized(light - cosine * view)
        # By facet: the surface's x, y and normal, as the camera sees them.
        frames = np.stack([aside, np.cross(view, aside), view], axis=2)
        seen = []
        for start in range(0, len(texels), _FACETS):
            chosen = np.minimum(start + np.arange(_FACETS), len(texels) - 1)
            self._pose(
                points.triangles[texels[chosen]], points.weights[texels[chosen]], frames[chosen]
            )
            seen.append(self._render())
        return np.concatenate(seen)[: len(texels)]

    def _pose(self, triangles: np.ndarray, weights: np.ndarray, frames: np.ndarray) -> None:
        specimen, mesh, normals = self._specimen, self._mesh, frames[:, 2]
        depths = -(normals[:, :2] @ _CORNERS.T) / normals[:, 2:]
        offsets = np.dstack([np.broadcast_to(_CORNERS, (_FACETS, 3, 2)), depths]) * specimen.pixel
        rows, columns = np.array(np.divmod(np.arange(_FACETS), _ACROSS)) - (_ACROSS - 1) / 2
        centres = np.stack([columns, rows, 0 * rows], axis=1) * specimen.pixel
        _write(mesh.attributes["position"], "vector", centres[:, None] + offsets)
        # Each facet is a true piece of the surface, so that bumps and normal maps work on it.
        barycentrics = (
            weights[:, None]
            + offsets @ frames[:, :2].swapaxes(1, 2) @ specimen.barycentric_gradients[triangles]
        )
        for name, uvs in specimen.uv_maps.items():
            _write(mesh.attributes[name], "vector", barycentrics @ uvs[triangles])
        for name, colors in specimen.colors.items():
            _write(mesh.attributes[name], "color", barycentrics @ colors[triangles])
        for name in self._needed:
            if name.startswith("around_"):
                values = self._radial_tangents(name[-1], triangles, barycentrics) @ frames[:, :2]
            else:
                values = barycentrics @ getattr(specimen, name)[triangles]
            _write(mesh.attributes[PREFIX + name], "vector", values)
        mesh.update()

    def _radial_tangents(
        self, axis: str, triangles: np.ndarray, barycentrics: np.ndarray
    ) -> np.ndarray:
        """Cycles' own, in the surface's frame."""
        specimen = self._specimen
        ways = np.cross(
            np.eye(3)["XYZ".index(axis)], barycentrics @ specimen.generated[triangles] - 0.5
        )
        ways = ways @ np.linalg.pinv(specimen.to_world[:3, :3])
        return normalized(ways @ specimen.frames[triangles, :2].swapaxes(1, 2))

    def _render(self) -> np.ndarray:
        bpy.ops.render.render(write_still=True, scene=self._scene.name)
        image = bpy.data.images.load(self._scene.render.filepath)
        pixels = read_pixels(image)
        bpy.data.images.remove(image)
        assert pixels is not None
        return np.maximum(pixels[::-1, :, :3].reshape(-1, 3), 0)


def _write(attribute: Any, key: str, values: np.ndarray) -> None:
    attribute.data.foreach_set(key, values.astype(np.float32).ravel())


def _new_scene(mesh: Any, pixel: float, file: Path) -> tuple[Any, Any]:
    """A scene, and its sun."""
    scene: Any = bpy.data.scenes.new("Goniometer")
    lens, lamp = bpy.data.cameras.new("Lens"), bpy.data.lights.new("Sun", "SUN")
    lens.type, lens.ortho_scale = "ORTHO", _ACROSS * pixel
    lens.clip_start, lens.clip_end = pixel, 2 * _CAMERA_PIXELS * pixel
    lamp.energy, lamp.angle = 1, 0  # type: ignore[attr-defined]
    facets, scene.camera, sun = objects = [
        bpy.data.objects.new(each.name, each) for each in (mesh, lens, lamp)
    ]
    for each in objects:
        scene.collection.objects.link(each)
    facets.visible_shadow, scene.camera.location.z = False, _CAMERA_PIXELS * pixel
    render, cycles = scene.render, scene.cycles
    render.engine, render.filepath, render.use_persistent_data = "CYCLES", str(file), True
    render.resolution_x = render.resolution_y = _ACROSS
    render.resolution_percentage, render.use_compositing = 100, False
    render.image_settings.file_format, render.image_settings.exr_codec = "OPEN_EXR", "NONE"
    render.image_settings.color_mode, render.image_settings.color_depth = "RGBA", "32"
    cycles.samples, cycles.max_bounces, cycles.blur_glossy = 1, 0, 0
    cycles.use_denoising = cycles.use_adaptive_sampling = cycles.use_light_tree = False
    # Or most dim samples come out black, and the rest too bright.
    cycles.light_sampling_threshold = 0
    # The box filter would move a sharp highlight.
    cycles.pixel_filter_type, cycles.filter_width = "GAUSSIAN", 0.01
    return scene, sun
