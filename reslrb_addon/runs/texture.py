"""A bake on its way into plain images, a frame at a time."""

import tempfile
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.results import Progress
from ...reslrb_core.storage import files
from ..apply.texture import apply_texture, remove_own_uvs, remove_textures
from ..measure.caustic_texture import CausticTexture, Patches
from ..measure.uv_maps import unwrap, usable_uv_map
from ..stored.bake import Bake, bakes_of
from ..to_job.scene_state import why_outdated
from ..to_job.working_space import to_srgb
from .bake import home_of_maps
from .run import Outcome, Watched, new_folder, remove_folder

ENDINGS = {"PNG": ".png", "EXR": ".exr"}
_MOST_FOR_A_STILL, _MOST_FOR_A_FRAME = 4096, 2048
# Of a mesh's eight, a bake into a texture needs two.
_MOST_UV_MAPS = 6


@dataclass
class _Texture:
    receiver: Watched
    paths: list[Path]
    uv_map: str = ""
    peak: float = 0

    def pngs(self) -> list[Path]:
        """The material shows these in any case: Blender's glTF exporter darkens an EXR."""
        return [each.with_suffix(".png") if _is_exr(each) else each for each in self.paths]


class TextureRun:
    def __init__(
        self, context: Any, path: Path | None, kind: str, resolution: int, overwrite: bool
    ) -> None:
        """`path` is the first receiver's. Without one, the files go into a new folder."""
        bake = _bake_of(context.scene)
        self._token, self._resolution = bake.token, resolution
        self._frames = list(bake.frames()) or [context.scene.frame_current]
        for folder in filter(None, map(bake.missing_folder, self._frames)):
            raise ReslrbError(f'The frames of the bake are missing from "{folder}". Bake again.')
        self.warnings = list(filter(None, [why_outdated(context.view_layer)]))
        receivers = self._meshes_among(bake, context.scene)
        self._own_folder = None if path else new_folder(home_of_maps(is_sequence=True))
        path = path or Path(self._own_folder or "", f"caustic{ENDINGS[kind]}")
        self._textures = [
            _Texture(Watched(each), _paths(path, index, each.name, len(bake.frames())))
            for index, each in enumerate(receivers)
        ]
        for taken in (
            path for each in self._textures for path in each.paths + each.pngs() if path.exists()
        ):
            if not overwrite:
                raise ReslrbError(f'"{taken}" exists. Name another file, or set overwrite.')
        files.make_folder(path.parent)
        self._done, self._unwrapped = 0, list[Watched]()
        self._steps = self._work()

    def progress(self) -> Progress:
        count = 2 * len(self._frames) * len(self._textures)
        return Progress("Baking the texture", self._done / count)

    def advance(self, context: Any) -> Outcome | None:
        if next(self._steps, False):
            self._done += 1
            return None
        bake = self._bake()
        receivers = [_found(each.receiver) for each in self._textures]
        remove_textures(bake, keeps_uvs=True)
        for each, receiver in zip(self._textures, receivers, strict=True):
            self.warnings += apply_texture(bake, receiver, each.pngs()[0], each.uv_map, each.peak)
        first, count = self._textures[0].paths[0], sum(len(each.paths) for each in self._textures)
        return Outcome(
            f'Wrote "{first.name}"' + f" and {count - 1} more" * (count > 1), first.parent
        )

    def stop(self) -> None:
        self._steps.close()
        for each in filter(None, (each.find() for each in self._unwrapped)):
            remove_own_uvs(each.data)

    def discard(self) -> None:
        if self._own_folder:
            remove_folder(self._own_folder)

    def _meshes_among(self, bake: Bake, scene: Any) -> list[Any]:
        """The one that carries the bake comes first."""
        first, meshes = bake.anchor and bake.anchor.parent, []
        for each in sorted(bake.receivers(), key=lambda each: each != first):
            if each.type == "MESH" and scene in each.users_scene and not each.data.library:
                meshes.append(each)
            else:
                self.warnings.append(
                    f'"{each.name}" gets no texture. Make it a local mesh of this scene.'
                )
        if not meshes:
            raise ReslrbError("No receiver is a local mesh. Convert it to one, and bake again.")
        for each in (each for each in meshes if each.mode != "OBJECT"):
            raise ReslrbError(f'"{each.name}" is being edited. Go back to Object Mode.')
        return meshes

    def _bake(self) -> Bake:
        if (bake := _bake_of(bpy.context.scene)).token != self._token:
            raise ReslrbError("The bake was replaced during the run. Bake the texture again.")
        return bake

    def _work(self) -> Generator[bool, None, None]:
        """It keeps none of Blender's data between its steps, as an undo may come between them."""
        for texture in self._textures:
            texture.uv_map = self._uv_map_of(texture.receiver)
        for texture in self._textures:
            with tempfile.TemporaryDirectory() as folder:
                spilled = [Path(folder, f"{frame}.npz") for frame in self._frames]
                resolution = self._resolution
                most = _MOST_FOR_A_FRAME if len(spilled) > 1 else _MOST_FOR_A_STILL
                # The last frame first, since that is where a reveal has its picture.
                for frame, path in list(zip(self._frames, spilled, strict=True))[::-1]:
                    with _at_frame(frame):
                        light = CausticTexture(
                            self._bake(), _found(texture.receiver), texture.uv_map
                        )
                        resolution = resolution or light.fitting_resolution(most)
                        patches = light.patches(resolution)
                    texture.peak = max(texture.peak, float(patches.fine.max()))
                    files.write(path, files.pack_arrays(vars(patches)))
                    yield True
                for source, path, png in zip(spilled, texture.paths, texture.pngs(), strict=True):
                    image = Patches(**files.read_arrays(source)).image(resolution)
                    _save(image / (texture.peak or 1), png, Path(folder))
                    if path != png:
                        _save(image, path, Path(folder))
                    yield True

    def _uv_map_of(self, watched: Watched) -> str:
        receiver = _found(watched)
        if len(receiver.data.uv_layers) > _MOST_UV_MAPS:
            raise ReslrbError(f'"{receiver.name}" has too many UV maps. Leave {_MOST_UV_MAPS}.')
        if not (name := usable_uv_map(receiver)):
            self._unwrapped.append(watched)
            unwrap(receiver.data)
            name = usable_uv_map(receiver)
        if not name:
            raise ReslrbError(
                f'The modifiers of "{receiver.name}" give several faces the same UVs, or none. '
                "Apply them, and bake again."
            )
        return name


def _bake_of(scene: Any) -> Bake:
    if not (bakes := [each for each in bakes_of(scene) if each.receivers()]):
        raise ReslrbError("There is no caustic to put in a texture. Press Bake caustic first.")
    return bakes[0]


def _found(watched: Watched) -> Any:
    if (each := watched.find()) is None:
        raise ReslrbError(f'"{watched.name}" was deleted during the run. Bake the texture again.')
    return each


def _paths(path: Path, index: int, name: str, frames: int) -> list[Path]:
    stem = f"{path.stem}-{index + 1}-{bpy.path.clean_name(name)}" if index else path.stem
    numbers = [f"-{number + 1:04}" for number in range(frames)] or [""]
    return [path.with_name(f"{stem}{number}{path.suffix}") for number in numbers]


@contextmanager
def _at_frame(frame: int) -> Iterator[None]:
    scene: Any = bpy.context.scene
    before = scene.frame_current
    try:
        # Setting the frame would undo what was changed and not keyed.
        if frame != before:
            scene.frame_set(frame)
        yield
    finally:
        if frame != before:
            scene.frame_set(before)


def _is_exr(path: Path) -> bool:
    return path.suffix.lower() == ENDINGS["EXR"]


def _save(light: np.ndarray, path: Path, scratch: Path) -> None:
    is_exr, written = _is_exr(path), scratch / path.name
    image: Any = bpy.data.images.new(path.name, *light.shape[:2], float_buffer=is_exr)
    scene: Any = bpy.data.scenes.new(path.name)
    try:
        rgba = np.ones((*light.shape[:2], 4), np.float32)
        rgba[..., :3] = light if is_exr else to_srgb(light)
        image.pixels.foreach_set(rgba.ravel())
        if is_exr:  # Its own save would encode it as sRGB.
            settings = scene.render.image_settings
            settings.file_format, settings.color_depth = "OPEN_EXR", "16"
            image.save_render(str(written), scene=scene)
        else:
            image.save(filepath=str(written))
    except RuntimeError as error:
        raise ReslrbError(f'"{path.name}" cannot be written. {str(error).strip()}') from None
    finally:
        bpy.data.batch_remove([image, scene])
    files.write(path, written.read_bytes())
    written.unlink()
