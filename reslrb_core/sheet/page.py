"""The sheet as HTML that needs no other file. Every text in it goes through `escape`."""

import base64
import math
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from ..image.files import to_png
from ..job.limits import NAMES, Limits
from .drawing import drawing
from .facts import Facts, Part, Setting

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 780px; margin: 2em auto; padding: 0 1em }
h1, td, li, h2, h3 { overflow-wrap: anywhere }
h2 { margin-top: 1.6em; border-bottom: 1px solid #bbb; break-after: avoid }
th { text-align: left; vertical-align: top; padding-right: 1.5em; font-weight: 500; color: #555 }
.pictures { display: grid; gap: 12px; grid-template-columns: repeat(var(--columns), 1fr) }
figure { margin: 0; break-inside: avoid }
img, svg { width: 100%; display: block }
img { max-height: 380px; object-fit: contain }
figcaption { font-size: 13px }
svg text { font-size: 14px; text-anchor: middle }
svg rect { fill: #d6e9f5; stroke: #246 }
svg circle { fill: #f5b400 }
.ray { stroke: #d99a00; stroke-dasharray: 6 4 }
.wall { stroke: #333; stroke-width: 5 }
.shaped { stroke: #c22; stroke-width: 3; stroke-dasharray: 3 2 }
"""


def page(facts: Facts) -> bytes:
    title = escape(f"Workshop sheet: {', '.join(scene.picture_name for scene in facts.scenes)}")
    body = [f"<h1>{title}</h1>", *map(_prediction, facts.scenes)]
    body += [_part(part, facts.limits, facts.polish) for part in facts.parts]
    body += [_arrangement(facts.parts, scene) for scene in facts.scenes]
    if facts.warnings:
        notes = "".join(f"<li>{escape(each)}</li>" for each in facts.warnings)
        body.append(f"<h2>Notes</h2><ul>{notes}</ul>")
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>{title}</title><style>{_STYLE}</style>"
    lines = ["<!doctype html>", '<html lang="en">', f"<head>{head}</head>", "<body>", *body]
    return "\n".join([*lines, "</body></html>\n"]).encode(errors="replace")


def _prediction(scene: Setting) -> str:
    caption = f"Prediction: {scene.score_db:.1f} dB, {scene.efficiency:.0%} of the light used"
    if scene.light_on_black:
        caption += f", {scene.light_on_black:.1%} of it where the picture is black"
    return _pictures([(scene.picture, "Target"), (scene.caustic, caption)], columns=2)


def _part(part: Part, limits: Limits, polish: float) -> str:
    rows = {
        "Size": " x ".join(f"{side:.2f}" for side in np.ptp(part.corners, axis=0)) + " mm",
        "Material": part.material,
        "Towards the light": part.facing,
    }
    if measures := part.measures:
        hollow = measures.tightest_hollow
        rows["Relief"] = f"{measures.relief:.3f} mm"
        rows["Tightest hollow"] = f"{hollow:.3g} mm in radius" if hollow < math.inf else "None"
        rows["Steepest slope"] = f"{measures.steepest_slope:.1f} degrees"
        given = [
            f"{NAMES[key]} {value:g} {'degrees' if key == 'max_slope' else 'mm'}"
            for key, value in vars(limits).items()
            if value is not None
        ]
        rows["Designed for"] = ", ".join(given) or "No workshop's limits"
        rows["Polish"] = (
            f"Rounds the face as a Gaussian with a sigma of {polish:g} mm would, which is a model"
            if polish
            else "None: the piece is designed to be rendered, and not to be made"
        )
    return f"<h2>The piece: {escape(part.name)}</h2>{_table(rows)}"


def _arrangement(parts: Sequence[Part], scene: Setting) -> str:
    def angle(a: np.ndarray, b: Sequence[float] | np.ndarray) -> str:
        cosine = abs(a @ b) / np.linalg.norm(a) / np.linalg.norm(b)
        return f"{np.degrees(np.arccos(min(cosine, 1))):.1f} degrees"

    rows = {
        "Light": f"{scene.light}, {angle(scene.onward, (0, 0, 1))} off the piece's axis",
        "Picture": "{:.4g} x {:.4g} mm".format(*scene.size),
        "Wall": f"{np.linalg.norm(scene.centre):.4g} mm from the middle of the piece's back to "
        f"that of the picture, and {angle(scene.normal, scene.centre)} off square to that line",
    }
    trials = [(each.caustic, f"{each.fault}: {each.score_db:.1f} dB") for each in scene.trials]
    text = f"<h2>Setting it up for {escape(scene.picture_name)}</h2>"
    text += drawing(parts, scene) + _table(rows)
    if trials:
        text += "<h2>When something is off</h2><p>At half the resolution.</p>"
        text += _pictures(trials, columns=4)
    return text


def _table(rows: dict[str, str]) -> str:
    cells = (
        f"<tr><th>{escape(key)}</th><td>{escape(text)}</td></tr>" for key, text in rows.items()
    )
    return f"<table>{''.join(cells)}</table>"


def _pictures(pictures: Iterable[tuple[np.ndarray, str]], columns: int) -> str:
    figures = (
        '<figure><img alt="" '
        f'src="data:image/png;base64,{base64.b64encode(to_png(light)).decode()}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
        for light, caption in pictures
    )
    return f'<div class="pictures" style="--columns: {columns}">{"".join(figures)}</div>'
