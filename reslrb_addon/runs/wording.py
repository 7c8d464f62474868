"""A worker's reports, as an artist is told them. The panel puts lengths in the scene's units."""

import math

from ...reslrb_core.job.results import CheckReport, Report

_VERDICTS = {
    "clear": "The picture is clear.",
    "soft": "The picture is soft.",
    "barely visible": "The picture is barely visible.",
    "failed": "The picture has failed.",
}


def verdict_in_words(report: Report) -> str:
    relief = f"The relief is {report.relief_mm:.3g} mm deep." if report.relief_mm else ""
    return "\n".join(filter(None, (_VERDICTS.get(report.verdict or ""), report.advice, relief)))


def outlook_in_words(report: CheckReport) -> str:
    minutes = math.ceil(report.expected_seconds / 60)
    widths = " and ".join(f"{math.hypot(*frame.right):.3g} mm" for frame in report.frames)
    lines = [
        f"The picture will be {widths} wide, with detail down to {report.finest_detail_mm:.2g} mm "
        f"and about {report.contrast:.0%} of its contrast.",
        f"Optimizing will take about {f'{minutes} minutes' if minutes > 1 else 'a minute'}.",
        report.advice,
    ]
    return "\n".join(filter(None, lines))
