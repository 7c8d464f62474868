"""The sheet as HTML that needs no other file. Every text in it goes through `escape`."""

import base64
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from html import escape

import numpy as np

from ..image.files import to_png
from ..job.description import Quality
from ..job.results import Report
from ..version import VERSION
from .drawing import drawing
from .facts import Facts, Part, Plan, Setting, Trial
from .plan import plan_drawing
from .rows import Rows, making_rows, part_rows, place_rows, setting_rows, shade_rows

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 780px; margin: 2em auto; padding: 0 1em }
h1, td, li, h2, h3 { overflow-wrap: anywhere }
h2 { margin-top: 1.6em; border-bottom: 1px solid #bbb; break-after: avoid }
th { text-align: left; vertical-align: top; padding-right: 1.5em; font-weight: 500; color: #555 }
.pictures { display: grid; gap: 12px; grid-template-columns: repeat(var(--columns), 1fr) }
figure { margin: 0; break-inside: avoid }
img, svg { width: 100%; display: block }
img { max-height: 380px; object-fit: contain }
figcaption { font-size: 87%; text-align: center }
svg text { font-size: 14px; text-anchor: middle }
svg rect { fill: #d6e9f5; stroke: #246 }
svg circle { fill: #f5b400 }
.ray { stroke: #d99a00; stroke-dasharray: 6 4 }
.wall { stroke: #333; stroke-width: 5 }
.screen { stroke: #000; stroke-width: 4 }
.shade { fill: #0002 }
.piece { fill: #d6e9f5; stroke: #246 }
svg .scale { fill: url(#heights); stroke: #333 }
.mark, .light { stroke: #c22; stroke-width: 3; stroke-linecap: round }
.light { stroke: #d99a00 }
.caution { border: 3px solid #c22; padding: .4em .7em; font-weight: 700 }
section { break-inside: avoid }
th { white-space: nowrap }
@page { size: A4; margin: 14mm }
@media print {
  body { font-size: 12px; margin: 0; padding: 0 }
  h2 { margin-top: 1em }
  img { max-height: calc(110mm / var(--columns)) }
}
.shaped { stroke: #c22; stroke-width: 3; stroke-dasharray: 3 2 }
"""


@dataclass(frozen=True)
class Origin:
    """What tells this design from any other."""

    folder: str
    files: Sequence[str]
    """The shaped pieces' meshes."""
    quality: Quality
    day: date


def page(facts: Facts, report: Report, origin: Origin) -> bytes:
    title = escape(f"Workshop sheet: {', '.join(scene.picture_name for scene in facts.scenes)}")
    body = [f"<h1>{title}</h1>", *_cautions(facts, origin), _table(_origin_rows(report, origin))]
    if notes := "".join(
        f"<li>{escape(each)}</li>" for each in (*report.warnings, report.advice) if each
    ):
        body.append(f"<h2>Notes</h2><ul>{notes}</ul>")
    body += [_part(part, facts) for part in facts.parts]
    for scene, score_db in zip(facts.scenes, report.scores_db, strict=True):
        body += [_arrangement(facts, scene), _prediction(scene, score_db)]
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    head += f"<title>{title}</title><style>{_STYLE}</style>"
    lines = ["<!doctype html>", '<html lang="en">', f"<head>{head}</head>", "<body>", *body]
    return "\n".join([*lines, "</body></html>\n"]).encode(errors="replace")


def _cautions(facts: Facts, origin: Origin) -> list[str]:
    receiver = facts.scenes[0].receiver.lower()
    shade = (
        f"The {receiver} must lie in shade. Light that reaches it past the mirror washes the "
        "picture out."
    )
    mask = "The piece must sit in a mask. Light that passes beside it washes the picture out."
    cautions = {
        shade: facts.needs_shade,
        mask: bool(facts.mask),
        "This is a draft. Do not make it: design it again at standard or final quality.": (
            origin.files and origin.quality == "draft"
        ),
        "This piece is for rendering. To make it, design it again with a polish.": (
            origin.files and not facts.polish
        ),
    }
    return [f'<p class="caution">{text}</p>' for text, holds in cautions.items() if holds]


def _origin_rows(report: Report, origin: Origin) -> Rows:
    made = f"{origin.day.isoformat()}, by ResLRB {VERSION}"
    if not origin.files:
        return {"Folder": origin.folder, "Traced": made, "Result": str(report)}
    return {
        "File": f'{", ".join(origin.files)} in "{origin.folder}", or an export of it',
        "Designed": f"{made}, at {origin.quality} quality",
        "Result": str(report),
    }


def _prediction(scene: Setting, score_db: float) -> str:
    caption = f"Prediction: {score_db:.1f} dB"
    if scene.light_on_black:
        caption += f", with {scene.light_on_black:.1%} of the light where the picture is black"
    pictures = _pictures([(scene.picture, "Target"), (scene.caustic, caption)], columns=2)
    text = f"<section><h2>The picture</h2>{pictures}</section>"
    if scene.as_made:
        text += (
            "<section><h2>As it will be made</h2><p>With the errors that are typical of the "
            "process, and what each does to the score. These are models with estimated sizes, "
            "and no measurement of a made piece stands behind them.</p>"
            f"{_pictures(map(_captioned, scene.as_made), columns=2)}</section>"
        )
    if scene.trials:
        first, *faulty = scene.trials
        trials = [(first.caustic, first.fault), *map(_captioned, faulty)]
        text += (
            "<section><h2>When something is off</h2><p>What each fault does to the score, by a "
            "quicker trace at half the resolution. A picture that only moves or changes its size "
            f"is followed.</p>{_pictures(trials, columns=5)}</section>"
        )
    return text


def _captioned(trial: Trial) -> tuple[np.ndarray, str]:
    return trial.caustic, f"{trial.fault}: {round(trial.change_db, 1) + 0:+.1f} dB"


def _part(part: Part, facts: Facts) -> str:
    text = f"<section><h2>The piece: {escape(part.name)}</h2>{''.join(map(_plan, part.plans))}"
    place = {} if part is facts.parts[0] else place_rows(part, facts.parts[0])
    text += f"{_table(part_rows(part, facts.limits) | place)}</section>"
    if rows := making_rows(part, facts):
        text += f"<section><h2>Making it</h2>{_table(rows)}</section>"
    return text


def _plan(plan: Plan) -> str:
    base = "the modelled surface" if plan.is_displaced else "the back"
    way = "faces" if plan.is_lit else "is turned away from"
    caption = f"The shaped face from above, which {way} the light. Grey is its height over {base}."
    return f"<figure>{plan_drawing(plan)}<figcaption>{caption}</figcaption></figure>"


def _arrangement(facts: Facts, scene: Setting) -> str:
    text = f"<section><h2>Setting it up for {escape(scene.picture_name)}</h2>"
    return (
        f"{text}{drawing(facts, scene)}{_table(setting_rows(scene) | shade_rows(facts))}</section>"
    )


def _table(rows: Rows) -> str:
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
