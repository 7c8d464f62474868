"""How well a picture shows, in a word."""

from __future__ import annotations

from typing import get_args

import numpy as np

from ..image.files import resized
from ..job.results import Verdict
from ..plan.raster import PIXELS, Raster
from .accuracy import Accuracy
from .prediction import Evaluation, pattern_of

# The least correlation and the least contrast. A black or an even patch has neither.
_VERDICTS: dict[Verdict, tuple[float, float]] = {
    "clear": (0.9, 0.45),
    "soft": (0.7, 0.2),
    "barely visible": (0.4, 0.04),
}
# Twice the waviness that costs 3 dB costs about 7.
_FAR_SHORT = 2
STRONG_STRAY = 0.4
"""With more stray pattern than this for each unit of the picture's own, no shot is clear."""


def verdict_on(seen: Evaluation, stray: float = 0) -> Verdict:
    correlation, contrast = seen.likeness()
    # A soft halo lowers the correlation of the light, and takes nothing from the picture.
    correlation = max(correlation, pattern_correlation(seen))
    fitting = (word for word, (a, b) in _VERDICTS.items() if correlation >= a and contrast >= b)
    verdict: Verdict = next(fitting, "failed")
    return "soft" if verdict == "clear" and stray > STRONG_STRAY else verdict


def verdict_as_made(designed: Verdict, accuracy: Accuracy) -> Verdict:
    """With the waviness that the process leaves."""
    verdicts, wavy = [designed], verdict_on(accuracy.as_made)
    if wavy != verdict_on(accuracy.flawless):
        verdicts.append(wavy)
    if accuracy.shortfall > _FAR_SHORT:
        verdicts.append("soft")
    return max(verdicts, key=get_args(Verdict).index)


def pattern_correlation(seen: Evaluation) -> float:
    rows, columns = (
        max(1, n * PIXELS // max(seen.picture.shape[:2])) for n in seen.picture.shape[:2]
    )
    light, picture = (
        pattern_of(Raster((rows, columns)), resized(each, columns, rows)).ravel()
        for each in (seen.caustic, seen.picture)
    )
    return float(light @ picture / max(np.linalg.norm(light) * np.linalg.norm(picture), 1e-6))
