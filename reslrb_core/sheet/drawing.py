"""Where the light, the pieces and the wall go, as SVG. To scale, in the plane of the light."""

from html import escape

import numpy as np

from ..geometry.mesh import normalized
from ..geometry.numbers import plain
from .facts import Facts, Setting
from .shade import SPARE_SHADE, screen_ends

_WIDTH, _MOST_HEIGHT, _BORDER = 760, 300, 55
# The room that a wide letter and a line take, in the sheet's type of 14 pixels.
_LETTER, _LINE, _ASCENT = 9, 18, 13
_DOT = 7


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

    back, lamp, middle = np.zeros(2), axes @ light, axes @ scene.centre
    # Two corners of all that a label must not cover: the pieces, the screens and the light's dot.
    taken = [np.sort(at(each), axis=0) for each in (*boxes, *screens)]
    taken.append(at(lamp) + np.array([[-_DOT], [_DOT]]))

    def label(point: np.ndarray, text: str, lift: float) -> str:
        """It moves a line at a time the way that it is lifted, until it covers nothing."""
        (x, y), half = at(point) - (0, lift), _LETTER * len(text) / 2
        x = min(max(x, half), _WIDTH - half)
        room = np.array([(x - half, y - _ASCENT), (x + half, y + _LINE - 1 - _ASCENT)])
        while any(np.all((low < room[1]) & (room[0] < high)) for low, high in taken):
            room[:, 1] -= np.sign(lift) * _LINE
        taken.append(room)
        y = room[0, 1] + _ASCENT
        return f'<text x="{x:.1f}" y="{y:.1f}">{escape(text)}</text>'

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
        '<circle cx="{}" cy="{}" r="{}"/>'.format(*at(lamp), _DOT),
        label(lamp, "Light", 16),
        label(min(wall, key=lambda end: end[1]), scene.receiver, 10),
        *(
            label(min(s, key=lambda end: end[1]), "Mask" if facts.mask else "Shade", 10)
            for s in screens[:1]
        ),
        label(lamp / 2, from_light, -20 if lamp[1] > boxes[0][1, 1] else 8),
        label(middle / 2, f"{plain(float(np.linalg.norm(scene.centre)), 4)} mm", 8),
    ]
    title = "<title>The light, the piece and the wall</title>"
    top = min(0, *(low[1] - _DOT for low, _ in taken))
    bottom = max(height, *(high[1] + _DOT for _, high in taken))
    box = f"0 {top:.0f} {_WIDTH} {bottom - top:.0f}"
    return f'<svg viewBox="{box}" role="img">{title}{"".join(marks)}</svg>'
