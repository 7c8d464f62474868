"""The boundary of a plate or of its mould: upright walls between two faces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.plate import Plate
from ...geometry.polygons import Loops, rectangle, regions
from ..mould import Mould
from .entities import Entities, Loop
from .faces import Face, FlatFace, face_of
from .sides import sides_of


@dataclass(frozen=True)
class _Walls:
    """Along one loop."""

    faces: list[str]
    lower: Loop
    upper: Loop


def plate_solids(entities: Entities, plate: Plate, share: float) -> list[str]:
    lower, upper = (face_of(entities, each, share) for each in (plate.lower, plate.upper))
    solids = []
    for region in regions(plate.loops):
        walls = [_walls(entities, plate.loops[each], lower, upper) for each in region]
        caps = (
            entities.face(upper.surface, [each.upper for each in walls], upper.looks_up),
            entities.face(lower.surface, [each.lower for each in walls], not lower.looks_up),
        )
        solids.append(entities.solid([*caps, *(face for each in walls for face in each.faces)]))
    return solids


def mould_solid(entities: Entities, mould: Mould, casting: Plate, share: float) -> str:
    ground, top = FlatFace(entities, 0), FlatFace(entities, mould.height)
    floor, rims = face_of(entities, casting.lower, share), [each[::-1] for each in casting.loops]
    outer = _walls(entities, block := rectangle(mould.size), ground, top)
    inner = [_walls(entities, each, floor, top) for each in rims]
    return entities.solid(
        [
            *_upward(entities, floor, casting.loops, [each.lower for each in inner]),
            *_upward(entities, top, [block, *rims], [each.upper for each in (outer, *inner)]),
            entities.face(ground.surface, [outer.lower], False),
            *(face for each in (outer, *inner) for face in each.faces),
        ]
    )


def _upward(entities: Entities, face: Face, plan: Loops, loops: Sequence[Loop]) -> list[str]:
    return [
        entities.face(face.surface, [loops[each] for each in region], face.looks_up)
        for region in regions(plan)
    ]


def _walls(entities: Entities, loop: np.ndarray, lower: Face, upper: Face) -> _Walls:
    spacing = min(lower.spacing, upper.spacing, np.ptp(loop, axis=0).max() / 32)
    sides = sides_of(loop, spacing)
    corners = np.array([each.plan[0] for each in sides])
    feet, heads = lower.lifted(corners), upper.lifted(corners)
    low, high = ([entities.vertex(each) for each in points] for points in (feet, heads))
    posts = list(map(entities.edge, low, high, map(entities.line, feet, heads)))
    faces, bottoms, tops = [], [], []
    for index, side in enumerate(sides):
        onward = (index + 1) % len(sides)
        bottoms.append(entities.edge(low[index], low[onward], lower.curve(side)))
        tops.append(entities.edge(high[index], high[onward], upper.curve(side)))
        edges = (bottoms[-1], True), (posts[onward], True), (tops[-1], False), (posts[index], False)
        surface, is_outward = side.wall(entities)
        faces.append(entities.face(surface, [edges], is_outward))
    return _Walls(faces, [(each, False) for each in bottoms[::-1]], [(each, True) for each in tops])
