"""Draws a caustic over the 3D view: the receivers' triangles once more, with the light on them."""

# The stubs of the gpu module lack its arguments.
# mypy: disable-error-code="arg-type, call-arg, func-returns-value, index"

from functools import cache
from pathlib import Path
from typing import Any

import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...reslrb_core.geometry.mesh import moved
from ...reslrb_core.job.description import SceneObject
from ...reslrb_core.job.live import MOST_CHARTS
from ...reslrb_core.job.materials import Diffuse, Plastic, casts_caustics
from ...reslrb_core.job.results import LEAST_FACING
from ...reslrb_core.storage import files
from ...reslrb_core.storage.meshes import InstancedMesh
from .caustic import Caustic, matrix_of
from .snapshot import Motions, Snapshot

_BLOCK = f"""
struct Surface {{
    mat4 to_clip;
    mat4 motion;
    mat4 to_charts[{MOST_CHARTS}];
    vec4 bounds[{MOST_CHARTS}];
    vec4 normals[{MOST_CHARTS}];
    mat4 to_film;
    vec4 film_normal;
    vec4 film_tint;
    vec4 gain_and_dimming;
}};
"""
_VERTEX = """
void main() {
    place = (surface.motion * vec4(position, 1.0)).xyz;
    gl_Position = surface.to_clip * vec4(position, 1.0);
}
"""
_FRAGMENT = f"""
void main() {{
    vec3 normal = normalize(cross(dFdx(place), dFdy(place)));
    vec3 light = vec3(0.0);
    for (int chart = 0; chart < {MOST_CHARTS}; chart++) {{
        vec3 at = (surface.to_charts[chart] * vec4(place, 1.0)).xyz;
        vec2 uv = clamp(at.xy, surface.bounds[chart].xy, surface.bounds[chart].zw);
        vec4 texel = textureLod(atlas, vec2(uv.x, 1.0 - uv.y), 0.0);
        bool faces = dot(normal, surface.normals[chart].xyz) > {LEAST_FACING};
        light += (faces && at.z >= 0.0 && at.z <= texel.a) ? texel.rgb : vec3(0.0);
    }}
    vec3 at = (surface.to_film * vec4(place, 1.0)).xyz;
    vec2 inside = smoothstep(0.02, 0.12, min(at.xy, 1.0 - at.xy));
    bool is_on_film = dot(normal, surface.film_normal.xyz) > {LEAST_FACING};
    is_on_film = is_on_film && abs(at.z - 0.5) < 0.5;
    vec3 fitted = textureLod(film, vec2(at.x, 1.0 - at.y), 0.0).rgb * surface.film_tint.rgb;
    light = mix(light, fitted, is_on_film ? inside.x * inside.y : 0.0);
    light *= surface.gain_and_dimming.rgb;
    color = vec4(light / (1.0 + light), surface.gain_and_dimming.a);
}}
"""
# Under a studio's light the receiver is dimmed by this share, and the usual light is so bright.
_DIMMING, _USUAL = 0.93, 0.8
# With it, the shader's curve is near AgX's from the shadows to white.
_AS_RENDERED = 1.4
# Of the distance from the eye. It wins the depth test against the surface that it lies on.
_LIFT = 0.002
_LUMINANCE = (0.2126, 0.7152, 0.0722)
_FRAME_COLOR, _FRAME_PIXELS = (1.0, 0.55, 0.1, 1.0), 2


class Overlay:
    def __init__(self) -> None:
        self._caustic: Caustic | None = None
        self._snapshot: Snapshot | None = None
        self._textures: dict[Caustic, Any] = {}
        self._film_tint = np.ones(3)
        self._reached: list[SceneObject] = []
        self._batches: dict[str, Any] = {}

    def draw(self, context: Any, caustic: Caustic, motions: Motions, is_lit: bool) -> None:
        """`motions` are the present ones, so that the light stays on a receiver that is dragged.

        If the view `is_lit` by the scene's lights, the caustic has its true brightness.
        """
        self._upload(caustic, base := caustic.beneath or caustic)
        shader, from_job = _shader(), np.linalg.inv(caustic.snapshot.to_job)
        to_clip, chosen = _lifted(context.region_data) @ from_job, caustic.snapshot.job.receivers()
        gpu.state.blend_set("ALPHA_PREMULT")
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.depth_mask_set(False)
        shader.bind()
        shader.uniform_sampler("atlas", self._textures[base])
        shader.uniform_sampler("film", self._textures[caustic])
        for each in self._reached:
            look = [
                *[_USUAL / max(base.light.usual, 1e-30)] * 3,
                _DIMMING * (each.name in chosen),
            ]
            if is_lit:
                gain = _AS_RENDERED * 2**context.scene.view_settings.exposure / np.pi
                look = [*(gain * _albedo(each)), 0]
            now = to_clip @ motions.get(each.name, np.eye(4))
            block = gpu.types.GPUUniformBuf(_block(caustic, each.name, now, self._film_tint, look))
            shader.uniform_block("surface", block)
            self._batch(each).draw(shader)
        gpu.state.depth_test_set("NONE")
        gpu.state.blend_set("ALPHA")
        _draw_frames(caustic)
        gpu.state.blend_set("NONE")

    def _upload(self, caustic: Caustic, base: Caustic) -> None:
        if caustic is self._caustic:
            return
        if caustic.snapshot is not self._snapshot:
            self._snapshot, self._batches = caustic.snapshot, {}
        self._textures = {e: self._textures.get(e) or _texture(e.image) for e in {caustic, base}}
        self._film_tint = _tint(caustic.image, base.image) if caustic.beneath else np.ones(3)
        job = caustic.snapshot.job
        self._caustic, chosen = caustic, job.receivers()
        self._reached = [
            each
            for each in job.objects
            if not all(map(casts_caustics, each.materials))
            if each.name in chosen or (job.finds_receivers and base.may_reach(each.name))
        ]

    def _batch(self, each: SceneObject) -> Any:
        if each.name not in self._batches:
            assert self._snapshot
            content, names = self._snapshot.inputs[each.mesh], ("vertices", "faces", "poses")
            mesh = InstancedMesh(**files.unpack_arrays(content, Path(each.mesh), *names)).mesh()
            points = {"position": np.ascontiguousarray(mesh.vertices, np.float32)}
            faces = np.ascontiguousarray(mesh.faces, np.int32)
            self._batches[each.name] = batch_for_shader(_shader(), "TRIS", points, indices=faces)
        return self._batches[each.name]


@cache
def _shader() -> Any:
    between, info = gpu.types.GPUStageInterfaceInfo("reslrb_live"), gpu.types.GPUShaderCreateInfo()
    between.smooth("VEC3", "place")
    info.typedef_source(_BLOCK)
    info.uniform_buf(0, "Surface", "surface")
    info.sampler(0, "FLOAT_2D", "atlas")
    info.sampler(1, "FLOAT_2D", "film")
    info.vertex_in(0, "VEC3", "position")
    info.vertex_out(between)
    info.fragment_out(0, "VEC4", "color")
    info.vertex_source(_VERTEX)
    info.fragment_source(_FRAGMENT)
    return gpu.shader.create_from_info(info)


def _texture(image: np.ndarray) -> Any:
    pixels = gpu.types.Buffer("FLOAT", image.size, image.flatten())
    return gpu.types.GPUTexture(image.shape[1::-1], format="RGBA32F", data=pixels)


def _tint(film: np.ndarray, beneath: np.ndarray) -> np.ndarray:
    """A fit for a grey picture does not follow the colour of its light."""
    if not np.array_equal(film[..., 0], film[..., 2]):
        return np.ones(3)
    color = beneath[::8, ::8, :3].sum(axis=(0, 1))
    return np.asarray(color / max(color @ _LUMINANCE, 1e-30))


def _block(
    caustic: Caustic, name: str, to_clip: np.ndarray, film_tint: np.ndarray, look: list[float]
) -> bytes:
    """Laid out as `_BLOCK`. What is not used has no normal, so that nothing faces it."""
    base, film = (caustic.beneath, caustic) if caustic.is_of_fit() else (caustic, None)
    matrices, vectors = np.zeros((MOST_CHARTS, 4, 4)), np.zeros((2, MOST_CHARTS, 4))
    for index, chart in enumerate(base.light.charts if base else ()):
        matrices[index] = matrix_of(chart).T
        vectors[:, index] = (*chart.low, *chart.high), (*chart.normal, 0)
    to_film, normal = np.eye(4), np.zeros(4)
    if film:
        to_film = matrix_of(film.light.charts[0]) @ film.to_light
        normal[:3] = film.light.charts[0].normal @ film.to_light[:3, :3]
    motion = caustic.motions.get(name, np.eye(4))
    parts = to_clip.T, motion.T, matrices, vectors, to_film.T, normal, (*film_tint, 0), look
    return np.concatenate([np.ravel(each) for each in parts], dtype=np.float32).tobytes()


def _lifted(view: Any) -> np.ndarray:
    """From the world to the clip space, a little towards the eye."""
    lift = np.diag([1 - _LIFT] * 3 + [1]) if view.is_perspective else np.eye(4)
    lift[2, 3] = 0 if view.is_perspective else _LIFT * view.view_distance
    return np.asarray(np.array(view.window_matrix) @ lift @ np.array(view.view_matrix))


def _albedo(each: SceneObject) -> np.ndarray:
    plain = (m for m in each.materials if isinstance(m, Diffuse | Plastic))
    return np.array(next(plain, Diffuse()).color)


def _draw_frames(caustic: Caustic) -> None:
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    for corners in caustic.light.frames:
        points = moved(np.array(corners), np.linalg.inv(caustic.from_world()))
        shader.bind()
        shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
        shader.uniform_float("lineWidth", _FRAME_PIXELS)
        shader.uniform_float("color", _FRAME_COLOR)
        line = {"pos": points[[0, 1, 2, 3, 0]].tolist()}
        batch_for_shader(shader, "LINE_STRIP", line).draw(shader)
