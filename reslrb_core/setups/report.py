"""A finished design as the library returns it: its figures, with the arrays in its folder."""

import base64
import html
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from ..backend import cache
from ..errors import ReslrbError
from ..job import results
from ..job.description import DesignJob
from ..storage import files
from ..storage.fitted import Coloring, read_fitted
from ..storage.folder import CAUSTIC, JobFolder, numbered

if TYPE_CHECKING:
    import trimesh

_SHOWN_PIXELS = 384


class Report(results.Report):
    """The figures of report.json. The arrays are read from `folder` when they are first used."""

    _folder: Path | None = None

    @classmethod
    def of(cls, figures: results.Report, folder: Path) -> "Report":
        report = cls(**vars(figures))
        report._folder = folder.absolute()
        return report

    @property
    def folder(self) -> Path:
        """The job's folder."""
        if self._folder is None:
            raise ReslrbError("This report has no folder. Use the one that run_job returns.")
        return self._folder

    @property
    def caustic(self) -> np.ndarray:
        """The first of `caustics`."""
        return self.caustics[0]

    @cached_property
    def caustics(self) -> tuple[np.ndarray, ...]:
        """The predicted light in each target's frame, as linear RGB by [row, column, channel].

        It is scaled to the total light of its picture, and the top row is first.
        """
        return tuple(map(_light, numbered(self.folder / CAUSTIC, len(self._job().targets))))

    @cached_property
    def shapes(self) -> tuple["trimesh.Trimesh", ...]:
        """The solid of each free shape, in the job's coordinates."""
        import trimesh

        fitted = read_fitted(JobFolder(self.folder).fitted_file)
        solids = (each.solid() for each in fitted if not isinstance(each, Coloring))
        return tuple(trimesh.Trimesh(each.vertices, each.faces, process=False) for each in solids)

    def _repr_html_(self) -> str:
        """For a notebook: each picture beside its light, over the figures and the advice."""
        from ..image.reading import read_picture

        cache.use_for_kernels()  # Mitsuba decodes OpenEXR
        parts = []
        for target, light in zip(self._job().targets, self.caustics, strict=True):
            picture, file = target.picture, JobFolder(self.folder).input_file(target.picture.file)
            wanted = read_picture(file, picture.name, max(light.shape[:2]), picture.invert)
            parts.append(_figure(wanted, picture.short_name()) + _figure(light, "Predicted light"))
        verdict = f"The picture is {self.verdict}. " * bool(self.verdict and self.relief_mm)
        notes = filter(None, (str(self), verdict + self.advice, *self.warnings))
        rows = (f'<div style="display:flex;gap:8px">{each}</div>' for each in parts)
        return "".join([*rows, *(f"<p>{html.escape(each)}</p>" for each in notes)])

    def _job(self) -> DesignJob:
        return cast(DesignJob, JobFolder(self.folder).read_job())


def _light(png: Path) -> np.ndarray:
    """Folders of release 0.2.0 and before hold only the PNG, which is clipped at 1."""
    if (exact := png.with_suffix(".npz")).exists():
        light = files.read_arrays(exact, "light")["light"]
        return np.array(np.broadcast_to(light, (*light.shape[:2], 3)), np.float32)
    from ..image.in_memory import light_of_png

    return light_of_png(png)


def _figure(light: np.ndarray, caption: str) -> str:
    from ..image.files import to_png

    source, words = base64.b64encode(to_png(light)).decode(), html.escape(caption)
    width = round(_SHOWN_PIXELS * light.shape[1] / max(light.shape[:2]))
    return (
        f'<figure style="margin:0"><img src="data:image/png;base64,{source}" alt="{words}" '
        f'width="{width}"><figcaption>{words}</figcaption></figure>'
    )
