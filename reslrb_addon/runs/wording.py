"""A worker's reports, as an artist is told them. The panel puts lengths in the scene's units."""

import math

from ...reslrb_core.geometry.numbers import microns, plain
from ...reslrb_core.job.results import CheckReport, Report

VERDICTS = {
    "clear": "The picture is clear.",
    "soft": "The picture is soft.",
    "barely visible": "The picture is barely visible.",
    "failed": "The picture has failed.",
}


def verdict_in_words(report: Report) -> str:
    relief = f"The relief is {plain(report.relief_mm)} mm deep." if report.relief_mm else ""
    lines = [VERDICTS.get(report.verdict or ""), report.advice, relief]
    if report.accuracy_um:
        lines.append(f"A waviness of {microns(report.accuracy_um)} would cost it 3 dB.")
    return "\n".join(filter(None, lines))


def outlook_in_words(report: CheckReport) -> str:
    minutes = math.ceil(report.expected_seconds / 60)
    widths = " and ".join(f"{plain(math.hypot(*frame.right))} mm" for frame in report.frames)
    detail = plain(report.finest_detail_mm, 2)
    lines = [
        f"The picture will be {widths} wide, with detail down to {detail} mm "
        f"and about {report.contrast:.0%} of its contrast.",
        f"Optimizing will take about {f'{minutes} minutes' if minutes > 1 else 'a minute'}.",
        report.advice,
    ]
    return "\n".join(filter(None, lines))
