"""Where the light, the pieces and the wall go, as SVG. To scale, in the plane of the light."""

from html import escape

import numpy as np

from ..geometry.mesh import normalized
from ..geometry.numbers import plain
from .facts import Facts, Setting
from .shade import SPARE_SHADE, screen_ends

_WIDTH, _MOST_HEIGHT, _BORDER = 760, 300, 55
# The room that a wide letter and a line take, in the sheet's type of 14 pixels.
_LETTER, _LINE = 9, 18


def drawing(facts: Facts, scene: Setting) -> str:
    parts = facts.parts
    size = float(np.ptp(parts[0].corners, axis=0).max())
    # The sun is drawn far enough from a small piece to be told apart from it.
    sun_distance = max(1.5 * size, 0.6 * float(np.linalg.norm(scene.centre)))
    is_lamp = np.isfinite(scene.light_distance)
    light = -scene.onward * (scene.light_distance if is_lamp else sun_distance)
    # The piece's axis runs across the page. Up it goes whatever leans away from that axis most.
    leans = np.array([light, scene.centre, scene.normal * size, (0, 1e-3 * size, 0)]) * (1, 1, 0)
    up = (
        leans[2] if scene.receiver == "Floor" and leans[2].any() else max(leans, key=np.linalg.norm)
    )
    axes = np.array([(0, 0, 1), -normalized(up)])
    along_wall = normalized(np.array([[0, -1], [1, 0]]) @ axes @ scene.normal)
    along_wall *= np.ptp(scene.corners() @ axes.T @ along_wall) / 2
    wall = axes @ scene.centre + np.array([along_wall, -along_wall])
    boxes = [
        np.array([f(part.corners @ axes.T, axis=0) for f in (np.min, np.max)]) for part in parts
    ]

    screens = []
    if facts.mask:
        reach = np.abs(axes[1, :2]) @ facts.mask / 2
        screens = [
            np.array([(0, end), (0, rim)])
            for end, rim in zip((-reach, reach), boxes[0][:, 1], strict=True)
        ]
    elif facts.needs_shade:
        screens = [screen_ends(wall, scene.ways_to(wall @ axes) @ axes.T, size)]
    points = np.vstack([*boxes, *screens, wall, axes @ light])
    scale = min((np.array([_WIDTH, _MOST_HEIGHT]) - 2 * _BORDER) / np.ptp(points, axis=0))
    height = np.ptp(points[:, 1]) * scale + 2 * _BORDER

    def at(point: np.ndarray) -> np.ndarray:
        return np.asarray(np.round((point - points.min(axis=0)) * scale + _BORDER, 1))

    def line(start: np.ndarray, end: np.ndarray, kind: str) -> str:
        (x1, y1), (x2, y2) = at(start), at(end)
        return f'<line class="{kind}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'

    labels: list[tuple[float, float, str]] = []

    def label(point: np.ndarray, text: str, lift: float) -> str:
        """It moves a line at a time the way that it is lifted, until it is clear of the others."""
        (x, y), half = at(point) - (0, lift), _LETTER * len(text) / 2
        x = min(max(x, half), _WIDTH - half)
        while any(
            abs(x - other_x) < half + _LETTER * len(other) / 2 and abs(y - other_y) < _LINE - 1
            for other_x, other_y, other in labels
        ):
            y -= np.sign(lift) * _LINE
        labels.append((x, y, text))
        return f'<text x="{x:.1f}" y="{y:.1f}">{escape(text)}</text>'

    back, lamp, middle = np.zeros(2), axes @ light, axes @ scene.centre
    # No label may lie on the light's dot.
    labels.append((at(lamp)[0], at(lamp)[1] + 2, "()"))
    from_light = f"{plain(scene.light_distance, 4)} mm" if is_lamp else "any distance"
    marks = [line(lamp, back, "ray"), line(back, middle, "ray"), line(wall[0], wall[1], "wall")]
    marks += [line(start, end, "screen") for start, end in screens]
    if facts.needs_shade:
        spread = middle + SPARE_SHADE * (wall - middle)
        corners = " ".join("{},{}".format(*at(each)) for each in (*screens[0], *spread[::-1]))
        marks.insert(0, f'<polygon class="shade" points="{corners}"/>')
    for part, (low, high) in zip(parts, boxes, strict=True):
        (x, y), (width, length) = at(low), np.round((high - low) * scale, 1)
        marks.append(f'<rect x="{x}" y="{y}" width="{width}" height="{length}"/>')
        marks.append(label(np.array([(low[0] + high[0]) / 2, low[1]]), part.name[:24], 10))
    if parts[0].measures:
        low, high = boxes[0]
        marks.append(line(np.array([high[0], low[1]]), high, "shaped"))
        marks.append(label(high, "shaped face", -20))
    marks += [
        '<circle cx="{}" cy="{}" r="7"/>'.format(*at(lamp)),
        label(lamp, "Light", 16),
        label(min(wall, key=lambda end: end[1]), scene.receiver, 10),
        *(
            label(min(s, key=lambda end: end[1]), "Mask" if facts.mask else "Shade", 10)
            for s in screens[:1]
        ),
        label(lamp / 2, from_light, 8),
        label(middle / 2, f"{plain(float(np.linalg.norm(scene.centre)), 4)} mm", 8),
    ]
    title = "<title>The light, the piece and the wall</title>"
    top = min(0, *(y - _LINE for _, y, _ in labels))
    bottom = max(height, *(y + _LINE / 2 for _, y, _ in labels))
    box = f"0 {top:.0f} {_WIDTH} {bottom - top:.0f}"
    return f'<svg viewBox="{box}" role="img">{title}{"".join(marks)}</svg>'
