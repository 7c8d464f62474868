"""Pictures that are numbered to be shown in turn, and how much room their shapes may take."""

import re
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ..errors import ReslrbError
from ..job.description import Quality, check_frame_count

MOST_BYTES = 50 * 10**9
"""Of all that an animation's job writes."""
RELIEF_BYTES: dict[Quality, int] = {"draft": 10**6, "standard": 4 * 10**6, "final": 8 * 10**6}
"""Of one face in one frame, at most."""

_LAST_NUMBER = re.compile(r"(.*?)(\d{1,9})(\D*)", re.ASCII | re.DOTALL)
_SAME_PROPORTIONS = 0.01


def by_number(paths: Iterable[Path]) -> dict[int, Path]:
    """In order, by the last number in each name. There may be no gap."""
    found: dict[int, Path] = {}
    for path in sorted(paths):
        if not (parts := _parts(path)):
            raise ReslrbError(f'"{path}" has no number in its name. Number it, or move it away.')
        if (other := found.setdefault(parts[1], path)) != path:
            raise ReslrbError(f'"{other}" and "{path.name}" have the same number. Remove one.')
    numbers = sorted(found)
    for number in (n for n in numbers[:-1] if n + 1 not in found):
        raise ReslrbError(
            f'The sequence has a gap after "{found[number]}": number {number + 1} is missing. '
            "Add that picture, or number the others again."
        )
    return {number: found[number] for number in numbers}


def sequence_of(member: Path) -> dict[int, Path]:
    """The files beside it whose names differ from its own only in their number."""
    own = _parts(member)
    if not own:
        return {1: member} if member.is_file() else {}
    try:
        names = [(path, _parts(path)) for path in member.parent.iterdir()]
    except OSError:
        return {}
    return by_number(path for path, parts in names if parts and parts[::2] == own[::2])


def check_proportions(pictures: Mapping[int, Path], aspect_of: Callable[[Path], float]) -> None:
    """They share one frame, so their sizes may differ, but not their shapes."""
    first, *others = pictures.values()
    aspect = aspect_of(first)
    for path in (each for each in others if abs(aspect_of(each) / aspect - 1) > _SAME_PROPORTIONS):
        raise ReslrbError(
            f'"{path}" has another size than "{first.name}", with other proportions. '
            "Give all the pictures of a sequence the same."
        )


def check_room(folder: Path, frames: int, bytes_a_frame: int, present_bytes: int = 0) -> None:
    """For an animation in this `folder`, which may hold some of it already."""
    needed = frames * bytes_a_frame
    size = f"would need about {needed / 1e9:,.1f} GB"
    check_frame_count(frames, f", and {size}")
    existing = next(each for each in (folder, *folder.absolute().parents) if each.exists())
    free = shutil.disk_usage(existing).free + present_bytes
    if needed > min(MOST_BYTES, free):
        limit = f"the limit is {MOST_BYTES / 1e9:.0f}"
        if needed <= MOST_BYTES:
            limit = f'"{existing}" has room for {free / 1e9:,.1f}'
        raise ReslrbError(f"The {frames:,} frames {size}, and {limit}. Use fewer frames.")


def _parts(path: Path) -> tuple[str, int, str] | None:
    """What stands before the number, the number, and what follows it."""
    match = _LAST_NUMBER.fullmatch(path.stem)
    return (match[1], int(match[2]), match[3] + path.suffix) if match else None
