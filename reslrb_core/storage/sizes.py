"""How large a job may be, and how much memory it takes. Only the heads of its files are read."""

import math

from ..errors import ReslrbError
from ..job.description import AnimationJob, DesignJob, Job, SceneJob
from . import files
from .folder import JobFolder

MOST_PIXELS, MOST_PIXELS_ACROSS = 250_000_000, 100_000
MOST_PICTURE_BYTES = 4 * 10**9
MOST_TRIANGLES = 50_000_000
MOST_MESH_BYTES = 84 + 50 * MOST_TRIANGLES  # as binary STL
_MOST_NUMBERS = 20 * MOST_TRIANGLES

# Fitted to measured peaks on the CPU.
_LEAST_MB, _BYTES_A_CELL, _BYTES_A_TRIANGLE = 300, 450, 200


def check(job: Job, folder: JobFolder) -> None:
    if isinstance(job, AnimationJob):
        for design in dict.fromkeys(job.designs()):
            check(design, folder)
        return
    if isinstance(job, SceneJob) and (count := triangles_of(job, folder)) > MOST_TRIANGLES:
        largest = max(job.objects, key=lambda each: _triangles(each.mesh, folder))
        raise ReslrbError(
            f"The scene has {count:,} triangles, and the limit is {MOST_TRIANGLES:,}. "
            f'Simplify or hide "{largest.name}", which has the most.'
        )
    pictures = {each.picture.file for each in job.targets} if isinstance(job, DesignJob) else set()
    for path in map(folder.input_file, set(job.input_files()) - pictures):
        if sum(map(math.prod, files.shapes_in(path).values())) > _MOST_NUMBERS:
            raise ReslrbError(
                f'"{path}" holds more than {_MOST_NUMBERS:,} numbers. Make it smaller.'
            )


def check_pixels(name: str, width: int, height: int) -> None:
    if width * height > MOST_PIXELS or max(width, height) > MOST_PIXELS_ACROSS:
        raise ReslrbError(
            f'The picture "{name}" has {width:,} x {height:,} pixels. The limit is '
            f"{MOST_PIXELS:,} in all, and {MOST_PIXELS_ACROSS:,} along a side. Scale it down."
        )


def triangles_of(job: SceneJob, folder: JobFolder) -> int:
    """With all copies."""
    return sum(_triangles(each.mesh, folder) for each in job.objects)


def expected_memory_mb(cells: int, triangles: int) -> float:
    return float(
        round(_LEAST_MB + (cells * _BYTES_A_CELL + triangles * _BYTES_A_TRIANGLE) / 1e6, -1)
    )


def _triangles(mesh: str, folder: JobFolder) -> int:
    shapes = files.shapes_in(folder.input_file(mesh))
    return math.prod(count for name in ("faces", "poses") for count in shapes.get(name, ())[:1])
