"""A folder of numbered pictures, as an animation in a ready-made scene."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from ..errors import ReslrbError
from ..job.description import AnimationJob, Frame, Picture, Quality
from ..storage import files
from ..storage.folder import JobFolder, contents, of_frame, picture_file_name
from ..storage.sequences import RELIEF_BYTES, by_number, check_proportions, check_room
from .options import DesignOptions
from .pictures import of_file

# Of a slab as STL. One that is to be made has a million triangles at any quality.
_MESH_BYTES: dict[Quality, int] = {"draft": 5 * 10**7, "standard": 11 * 10**7, "final": 21 * 10**7}


def animation_of(
    options: DesignOptions, pictures: Path, out: Path
) -> tuple[AnimationJob, Mapping[str, bytes]]:
    """The job, and its files. Each picture's number is that of its frame."""
    paths = by_number(_files_in(pictures))
    design, inputs = options.job_for(of_file(paths[min(paths)]))
    mesh_bytes = _MESH_BYTES["draft" if design.polish else design.quality]
    check_room(out, len(paths), mesh_bytes + RELIEF_BYTES[design.quality])
    check_proportions(paths, lambda path: of_file(path).aspect())
    (target,), frames = design.targets, []
    sources: dict[str, bytes | Path] = {n: c for n, c in inputs.items() if n != target.picture.file}
    for number, path in paths.items():
        sources[file := of_frame(Path(picture_file_name(path)), number).name] = path
        shown = replace(target, picture=Picture(file, path.name, target.picture.invert))
        frames.append(Frame(number, replace(design, targets=(shown,))))
    return AnimationJob(frames=tuple(frames)), _OneAtATime(sources)


@contextmanager
def created(job: AnimationJob, inputs: Mapping[str, bytes], out: Path) -> Iterator[None]:
    """A job that is refused before its first fit leaves `out` free for another try."""
    (folder := JobFolder(out)).create(job, inputs)
    try:
        yield
    except ReslrbError:
        if folder.read_status().error and not folder.fits_folder.exists():
            folder.withdraw(inputs)
        raise


def _files_in(folder: Path) -> list[Path]:
    try:
        found = [path for path in contents(folder) if path.is_file() and path.name[0] != "."]
    except OSError:
        found = []
    if not found:
        raise ReslrbError(
            f'"{folder}" is no folder of pictures. For --animation, name one that is.'
        )
    return found


class _OneAtATime(Mapping[str, bytes]):
    """Reads a file only when it is asked for."""

    def __init__(self, sources: Mapping[str, bytes | Path]) -> None:
        self._sources = sources

    def __getitem__(self, name: str) -> bytes:
        source = self._sources[name]
        return source if isinstance(source, bytes) else files.read(source)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)
