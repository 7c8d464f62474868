"""The frames that a bake has traced, kept on disk so that it can go on after it was stopped."""

import hashlib
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import bpy

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.job.results import TraceReport
from ...reslrb_core.storage import codec, files
from ..to_job.jobs import Export
from .run import user_folder


def unfinished_folder(scene: Any) -> Path:
    """Where the bake of this scene's animation keeps its frames until it has them all."""
    receiver = scene.reslrb.receiver
    key = repr((bpy.data.filepath, scene.name, receiver and receiver.name))
    return user_folder("bakes") / f"unfinished-{hashlib.sha256(key.encode()).hexdigest()[:16]}"


class TracedFrames:
    """They are known by their jobs, so a frame in which nothing has moved is traced only once."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @staticmethod
    def key_of(export: Export) -> str:
        digest = hashlib.sha256(codec.to_json(export.job))
        for name, content in export.export_context.inputs.items():
            digest.update(repr(files.checksums(BytesIO(content), Path(name))).encode())
        return digest.hexdigest()

    def report(self, key: str) -> TraceReport | None:
        with suppress(ReslrbError):
            data = codec.parse_json(files.read(self.path / f"{key}.json"))
            report: TraceReport = codec.from_data(TraceReport, data)
            return report if self.light_file(key).is_file() else None
        return None

    def light_file(self, key: str) -> Path:
        return self.path / f"{key}.exr"

    def add(self, key: str, report: TraceReport, light: Path) -> None:
        files.make_folder(self.path)
        files.write(self.light_file(key), files.read(light))
        files.write(self.path / f"{key}.json", codec.to_json(report))
