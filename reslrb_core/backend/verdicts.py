"""The answers of probes, remembered so that a job starts without any."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from ..errors import ReslrbError
from ..launch.probe import ProbeDied
from ..storage import codec, files
from . import cache

_FOLDER = "verdicts"


@dataclass(frozen=True)
class Verdict:
    has_passed: bool
    text: str
    """What the probe found. Of a failure, the words that follow its subject: "aborted (...)"."""


def remembered(subject: object, ask: Callable[[], str]) -> Verdict:
    """`subject` names the device and its driver. Installing any of the software again also asks."""
    packages = filter(None, map(find_spec, ("drjit", "mitsuba")))
    # Once imported, Mitsuba has a compiled module for its origin.
    software = [__file__, *(Path(p.origin).with_name("__init__.py") for p in packages if p.origin)]
    facts = [subject, *(stamp(str(path)) for path in software)]
    folder = cache.folder(_FOLDER)
    path = folder and folder / f"{hashlib.sha256(json.dumps(facts).encode()).hexdigest()}.json"
    with suppress(ReslrbError):
        if path:
            return codec.from_data(Verdict, codec.parse_json(files.read(path)))
    try:
        verdict = Verdict(True, ask())
    except ProbeDied as error:
        verdict = Verdict(False, str(error.death))
        if error.death.kind != "aborted":  # says more about the moment than about the device
            return verdict
    except ReslrbError as error:
        verdict = Verdict(False, str(error))
    with suppress(ReslrbError):
        if path:
            files.write(path, codec.to_json(verdict))
    return verdict


def forget() -> None:
    folder = cache.folder(_FOLDER)
    for path in folder.glob("*.json") if folder else ():
        with suppress(ReslrbError):
            files.remove(path)


def stamp(path: str) -> list[object]:
    """Changes when the file is replaced."""
    path = os.path.realpath(path)
    try:
        found = os.stat(path)
    except OSError:
        return [path]
    return [path, found.st_size, found.st_mtime_ns]
