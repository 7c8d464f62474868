"""What a worker tells whoever started it."""

import time
from dataclasses import dataclass
from typing import Literal

from ..geometry.numbers import plain
from .description import Placement
from .materials import Vector

Verdict = Literal["clear", "soft", "barely visible", "failed"]

_COMPILING_STEPS = 2


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float
    """Of the whole job, from 0 to 1."""
    score_db: float | None = None
    seconds_left: float | None = None
    warnings: tuple[str, ...] = ()
    """Those that are known so far."""
    expected_memory_mb: float | None = None

    def __str__(self) -> str:
        parts = [self.stage]
        if self.score_db is not None:
            parts.append(f"{self.score_db:.1f} dB")
        if self.seconds_left is not None:
            minutes, seconds = divmod(round(self.seconds_left), 60)
            parts.append(f"{minutes}:{seconds:02} left")
        return ", ".join(parts)


class Timer:
    """The time left, at the pace of the later half of this run."""

    def __init__(self) -> None:
        self._marks: list[tuple[float, float]] = []

    def seconds_left(self, fraction: float) -> float | None:
        self._marks.append((now := time.monotonic(), fraction))
        then, earlier = self._marks[len(self._marks) // 2]
        if len(self._marks) < 2 * _COMPILING_STEPS or fraction <= earlier:
            return None
        return (1 - fraction) * (now - then) / (fraction - earlier)


@dataclass(frozen=True)
class Status:
    progress: Progress | None = None
    error: str | None = None
    best_score_db: float | None = None
    """That of the best shape so far, which the folder then holds."""
    gpu: str | None = None
    """The name of the one that traces, if one does."""


@dataclass(frozen=True, kw_only=True)
class _Costs:
    seconds: float
    peak_memory_mb: float
    backend: str
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Report(_Costs):
    """The figures of a finished design, as stored in report.json."""

    score_db: float
    """PSNR of the predicted caustic against the picture, in sRGB. Of several, the lowest."""
    efficiency: float
    """Light in the picture's frame over light that met the piece. Of several, the lowest."""
    relief_mm: float
    scores_db: tuple[float, ...] = ()
    """For each target."""
    tightest_hollow_mm: float | None = None
    """The radius of the largest cutter that reaches everywhere. None if there is no hollow."""
    steepest_slope_degrees: float = 0.0
    polish_mm: float = 0.0
    """The polish that the prediction and the scores assume."""
    light_on_black: float | None = None
    """The share of the light in the frame that falls where the picture is black."""
    dropped_paths: int = 0
    """Light paths that were left out because they turned non-finite."""
    verdict: Verdict | None = None
    """How well the picture shows. None in a report of the first release."""
    correlation: float | None = None
    """Between the predicted caustic and the picture, in sRGB. Of several, the lowest."""
    contrast: float | None = None
    """The share of that picture's contrast which the caustic has."""
    advice: str = ""
    """What limits a picture that is not clear, and the remedy."""
    frames: tuple[Placement, ...] = ()
    """Where each target's picture lies."""
    stray: float | None = None
    """The pattern that the design has added away from the picture, over that within it."""
    accuracy_um: float | None = None
    """The waviness of the shaped faces that costs 3 dB, as an RMS. None if none does."""
    mask_mm: tuple[float, float] | None = None
    """The least size of the mask that the first piece must sit in. None if it needs none."""

    def __str__(self) -> str:
        scores = " and ".join(f"{score:.1f}" for score in self.scores_db or (self.score_db,))
        relief = f", {plain(self.relief_mm)} mm of relief" if self.relief_mm else ""
        if self.tightest_hollow_mm is not None:
            relief += f", tightest hollow {plain(self.tightest_hollow_mm)} mm"
        return f"{scores} dB, {self.efficiency:.0%} of the light used{relief}"


LEAST_FACING = 0.2
"""A chart's light belongs to the faces whose cosine to its normal is greater."""


@dataclass(frozen=True)
class ChartPlace:
    """How to read one view of the receivers in light.exr."""

    columns: tuple[Vector, Vector, Vector, Vector]
    """Of an affine map from the job's coordinates to the image's u and v, and to a depth.

    The light there belongs to depths from zero to the image's alpha.
    """
    low: tuple[float, float]
    high: tuple[float, float]
    """Clamp u and v to these. The image is empty along them."""
    normal: Vector
    towards_light: Vector = (0.0, 0.0, 0.0)
    """The mean direction that its light comes from. Zero if that is not known."""


@dataclass(frozen=True, kw_only=True)
class TraceReport(_Costs):
    """The irradiance of the caustic is the sum of all the charts."""

    direct: tuple[ChartPlace, ...]
    """Of the light from lamps, suns and glowing meshes."""
    ambient: tuple[ChartPlace, ...]
    """Of the light from the sky, and from matte surfaces."""
    found: tuple[str, ...] = ()
    """The objects that became receivers because the caustic reaches them."""

    def __str__(self) -> str:
        return "Traced the light"


@dataclass(frozen=True, kw_only=True)
class CheckReport(_Costs):
    """What a design would reach. Of several targets, the figures are the worst."""

    frames: tuple[Placement, ...]
    finest_detail_mm: float
    contrast: float
    expected_seconds: float
    advice: str

    def __str__(self) -> str:
        return (
            f"Detail of {plain(self.finest_detail_mm, 2)} mm and {self.contrast:.0%} of the "
            f"contrast are within reach, in about {self.expected_seconds:.0f} s"
        )


@dataclass(frozen=True, kw_only=True)
class LearnReport(_Costs):
    likeness_db: float
    """PSNR of a ball of the learnt material against the measured one, in sRGB."""

    def __str__(self) -> str:
        return f"Learnt the material to {self.likeness_db:.1f} dB"


@dataclass(frozen=True)
class FrameReport:
    number: int
    fits: tuple[str, ...]
    """The key of a fit for each of its designs. Empty before the light first gets through."""
    morph: float
    likeness: float
    """The correlation of its light's pattern with the picture's. In a morph, the lower of two."""


@dataclass(frozen=True, kw_only=True)
class AnimationReport(_Costs):
    frames: tuple[FrameReport, ...]
    fitted: int
    """How many of them the last run had to fit. The others were known, or like the one before."""
    verdict: Verdict
    """On the frame that shows its picture least well."""

    def worst(self) -> FrameReport:
        return min((each for each in self.frames if each.fits), key=lambda each: each.likeness)

    def __str__(self) -> str:
        first, last = self.frames[0].number, self.frames[-1].number
        return f"Shaped frames {first} to {last}, and fitted {self.fitted} of them"


AnyReport = Report | CheckReport | TraceReport | LearnReport | AnimationReport


def failure_of(report: AnyReport | None) -> str | None:
    """Of a design that ran to its end, and is of no use."""
    if isinstance(report, Report) and report.verdict == "failed" and report.relief_mm:
        return f"The picture does not show. {report.advice}"
    if isinstance(report, AnimationReport) and report.verdict == "failed":
        number = report.worst().number
        return f"The picture does not show on frame {number}. Design that frame alone, to see why."
    return None
