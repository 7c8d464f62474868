"""From a specimen in a folder to a learn job in it. Progress and errors go where a worker's do."""

import json
import os
import sys
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...reslrb_core import goniometry
from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.description import LearnJob
from ...reslrb_core.job.results import Progress, Status
from ...reslrb_core.launch.children import leave_with_parent
from ...reslrb_core.storage.folder import JobFolder
from ...reslrb_core.storage.measurements import Measurements
from ..stored import results
from .goniometer import Goniometer
from .specimen import Specimen

SPECIMEN, REQUEST, JOB = "specimen.blend", "request.json", "job"

_TEXELS_ACROSS = {"draft": 128, "standard": 256, "final": 512}
_SCATTERED = 2048
# This file is loaded by its path, so the other Blender need not have the extension enabled.
_BOOT = """
import importlib, importlib.util, pathlib, sys
root = pathlib.Path(sys.argv[-2])
spec = importlib.util.spec_from_file_location("reslrb", root / "__init__.py")
sys.modules["reslrb"] = importlib.util.module_from_spec(spec)
importlib.import_module("reslrb.reslrb_addon.measure.background").main(pathlib.Path(sys.argv[-1]))
"""


def command(folder: Path) -> list[str]:
    blender = [
        bpy.app.binary_path,
        "--background",
        "--factory-startup",
        "--python-exit-code",
        "1",
        "--python-expr",
    ]
    program = blender if bpy.app.binary_path else [sys.executable, "-P", "-c"]
    return [*program, _BOOT, "--", str(Path(__file__).parents[2]), str(folder)]


def main(path: Path) -> None:
    leave_with_parent()
    folder, request = JobFolder(path), json.loads((path / REQUEST).read_bytes())
    try:
        measured = _measure(folder, request["object"], request["material"], request["quality"])
        job = LearnJob(
            name=request["material"],
            measurements="measurements.npz",
            quality=request["quality"],
            source=request["source"],
        )
        JobFolder(path / JOB).create(job, {job.measurements: measured.pack()})
    except ReslrbError as error:
        folder.write_status(Status(error=str(error)))
    # The bpy module can hang while Python shuts down.
    os._exit(0)


def _measure(folder: JobFolder, owner_name: str, name: str, quality: str) -> Measurements:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    libraries: Any = bpy.data.libraries
    with libraries.load(str(folder.path / SPECIMEN)) as (_, wanted):
        wanted.objects = [owner_name]
    owner: Any = wanted.objects[0]
    context: Any = bpy.context
    context.scene.collection.objects.link(owner)
    owner.hide_viewport = False
    results.remove(owner, results.BAKE)
    material = next(
        s.material for s in owner.material_slots if s.material and s.material.name == name
    )
    specimen = Specimen(owner.evaluated_get(context.evaluated_depsgraph_get()), material)
    shade = Goniometer(specimen, material, folder.path).shade
    at_spots, bounds = partial(shade, specimen.scattered(_SCATTERED)), specimen.uv_bounds()
    if goniometry.is_textured(at_spots, np.arange(_SCATTERED)):
        if bounds is None:
            raise ReslrbError(
                f'"{name}" varies over "{owner_name}", which has no UVs. Unwrap it first.'
            )
        across = _TEXELS_ACROSS[quality]
        sampled = partial(shade, specimen.texels(across, bounds))
    else:
        # Not one point, since a grain lies at a slightly different angle to each flat face.
        across, sampled = 1, partial(_anywhere, at_spots)
    return goniometry.measure(
        sampled,
        (across, across),
        np.array([(0.0, 0.0), (1.0, 1.0)]) if bounds is None else bounds,
        lambda fraction: folder.write_status(Status(Progress("Measuring", fraction))),
    )


def _anywhere(
    shade: goniometry.Shade, texels: np.ndarray, view: np.ndarray, light: np.ndarray
) -> np.ndarray:
    """The only texel of a plain material, as each of the scattered points in turn."""
    return shade(np.arange(len(texels)) % _SCATTERED, view, light)
