"""What earlier releases stored, in today's terms. No other code needs to know of them.

A field that was added with a default needs nothing here.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePath, PureWindowsPath
from typing import Any

from ..job.description import DesignJob, Job, Picture
from ..job.limits import DEFAULT_POLISH
from .sharing import without_folders

# Those of a design, in the order in which 0.1.0 wrote them.
_KEYS_OF_0_1_0 = (
    *("quality", "seed", "objects", "lights", "free", "targets"),
    *("limits", "max_depth", "instances", "kind"),
)


def with_polish(data: dict[str, Any], report: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """A job.json's data. `report` gives that of its report, which is empty unless it is finished.

    0.1.0 had no such key, and fitted the face as it is cut. 0.2.0 took null for the default.
    """
    if data.get("kind") not in ("design", "check") or data.get("polish") is not None:
        return data
    if data["kind"] == "design" and (figures := report()):
        return data | {"polish": figures.get("polish_mm", 0.0)}
    return data | {"polish": 0.0 if tuple(data) == _KEYS_OF_0_1_0 else DEFAULT_POLISH}


def without_paths(job: Job) -> Job:
    """Up to 0.2.0, a job named its picture and its outline by their whole paths."""
    if not isinstance(job, DesignJob):
        return job
    targets = tuple(replace(each, picture=_named_alone(each.picture)) for each in job.targets)
    return replace(job, targets=targets, warnings=tuple(map(without_folders, job.warnings)))


def hashed_texts(text: bytes) -> set[bytes]:
    """What up to 0.2.0 may have been hashed of a job.json: its bytes, with either line end."""
    unix = text.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
    return {text, unix, unix.replace(b"\n", b"\r\n")}


def _named_alone(picture: Picture) -> Picture:
    if picture.is_text or not picture.name.lower().endswith(PurePath(picture.file).suffix):
        return picture
    return replace(picture, name=PureWindowsPath(picture.name).name)
