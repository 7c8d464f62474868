"""Charts: straight views of the receivers, each of a box, that between them see all that is lit.

A photon's flux goes to the first chart that sees it, so the irradiance is the sum of all charts.
Towards a chart's border, and on faces that turn away from it, the flux passes by degrees to the
next. That leaves no seam. A depth for each texel tells the faces that it sees from those behind.
"""

from __future__ import annotations

from collections.abc import Sequence

import drjit as dr
import mitsuba as mi
import numpy as np

from ..job.results import LEAST_FACING
from ..scene.boxes import Box
from ..scene.opaque import number, transform, vector
from ..tracer.posed import PosedScene
from .photons import Photons
from .smoothing import smoothed

# The cosines between which a face's share rises. One of a cube's six sides always has it all.
SOME_FACING, _FULL_FACING = 0.35, 0.57
# Of the box's width: where the share rises from its border, and how near two faces count as one.
BORDER, CLEARANCE = 0.08, 0.005
_LEAST_TEXELS = 32


class Chart:
    """Looks at `box` from its high side along the third axis."""

    def __init__(self, box: Box, texels: float, receivers: PosedScene) -> None:
        self.box = box
        sides = box.sides()[:2]
        counts = np.maximum(np.round(sides * np.sqrt(texels / sides.prod())), _LEAST_TEXELS)
        self.columns, self.rows = counts.astype(int).tolist()
        self.depths = self._depths(receivers)
        """Of what each texel's centre sees, from 0 to 1, or infinite."""
        self.towards_light = np.zeros(3)
        """The mean direction that its light comes from."""

    def to_unit(self) -> np.ndarray:
        """To the unit cube: rightwards, downwards and away."""
        scales = np.array([1, -1, -1]) / self.box.sides()
        matrix = np.eye(4)
        matrix[:3, :3] = scales[:, None] * self.box.axes
        matrix[:3, 3] = -scales * (self.box.low[0], *self.box.high[1:])
        return matrix

    def clearance(self) -> float:
        return float(CLEARANCE * self.box.sides()[:2].max() / self.box.sides()[2])

    def image(self, sums: np.ndarray, noise: float) -> np.ndarray:
        """By [row, column]: the irradiance in RGB, and the greatest depth that it belongs to."""
        is_covered = np.isfinite(self.depths)
        irradiance = smoothed(sums.reshape(self.rows, self.columns, 4), is_covered, noise)
        depths = np.where(is_covered, self.depths, 0)
        # A shader reads between the texels, where a tilted face lies deeper than at their centres.
        for _ in range(2):
            padded = np.pad(depths, ((1, 1), (0, 0)))
            depths = np.maximum(np.maximum(padded[:-2], padded[2:]), depths).T
        return np.dstack([irradiance, depths + self.clearance()])

    def _depths(self, receivers: PosedScene) -> np.ndarray:
        index, columns = dr.arange(mi.UInt32, self.columns * self.rows), number(self.columns)
        row = dr.floor((mi.Float(index) + 0.5) / columns)
        x, y = (mi.Float(index) - row * columns + 0.5) / columns, (row + 0.5) / number(self.rows)
        origin = transform(np.linalg.inv(self.to_unit())) @ mi.Point3f(x, y, 0)
        ray = mi.Ray3f(origin, vector(-self.box.axes[2]))
        ray.maxt = number(self.box.sides()[2])
        hit = receivers.intersect(ray, mi.Bool(True), mi.Bool(True))
        facing = dr.abs(dr.dot(receivers.mesh_surface(hit, ray).n, ray.d))
        depths = dr.select(hit.is_valid() & (facing > LEAST_FACING), hit.t / ray.maxt, dr.inf)
        return np.array(depths).reshape(self.rows, self.columns)


class ChartFilm:
    """The texels of several charts. One kernel serves any number of them."""

    def __init__(self, charts: Sequence[Chart]) -> None:
        self._charts, self._count = charts, dr.opaque(mi.UInt32, len(charts))
        self._starts = np.cumsum([0, *(chart.depths.size for chart in charts)])
        # From a list: whether NumPy's memory is aligned would be compiled into the kernel.
        self._table = mi.Float(np.ravel(list(map(_row, charts, self._starts))).tolist())
        self._depths = mi.Float(np.concatenate([chart.depths.ravel() for chart in charts]))
        self._sums = dr.zeros(mi.Float, 4 * len(self._depths))

    def add(self, photons: Photons, sign: mi.Float) -> mi.Float:
        """Returns the share of each photon that no chart has taken."""

        def offer(index: mi.UInt32, left: mi.Float) -> tuple[mi.UInt32, mi.Float]:
            share, texel, density = self._share(index, photons)
            light = photons.flux * (left * share * density)
            packet = mi.Vector4f(*light, mi.luminance(light) * sign)
            # In a copy for each thread, as is usual, the size would be compiled into the kernel.
            dr.scatter_add(self._sums, packet, texel, share > 0, mode=dr.ReduceMode.Direct)
            return index + 1, left * (1 - share)

        def goes_on(index: mi.UInt32, left: mi.Float) -> mi.Bool:
            return (index < self._count) & (left > 0)

        start = mi.UInt32(0), dr.select(dr.max(photons.flux) > 0, 1.0, 0.0)
        return dr.while_loop(start, goes_on, offer, mode="symbolic")[1]

    def images(self, noise: float) -> list[np.ndarray]:
        sums = np.split(self._sums.numpy(), 4 * self._starts[1:-1])
        return [chart.image(each, noise) for chart, each in zip(self._charts, sums, strict=True)]

    def _share(self, index: mi.UInt32, photons: Photons) -> tuple[mi.Float, mi.UInt32, mi.Float]:
        """Also returns each photon's texel, and the irradiance there for a unit of flux."""
        *to_unit, (*normal, per_area), (columns, rows, clearance, diagonal), (*start, _, _) = (
            dr.gather(mi.Vector4f, self._table, 6 * index + part) for part in range(6)
        )
        x, y, depth = (dr.dot(each, mi.Vector4f(*photons.point, 1)) for each in to_unit)
        place, counts = mi.Vector2f(x, y), mi.Vector2f(columns, rows)
        column, row = mi.Vector2u(dr.clip(place * counts, 0, counts - 1))
        texel = (
            (mi.UInt32(start[0]) << 16) + mi.UInt32(start[1]) + row * mi.UInt32(columns) + column
        )

        facing = dr.dot(photons.normal, mi.Vector3f(normal))
        turned = dr.clip((facing - SOME_FACING) / (_FULL_FACING - SOME_FACING), 0, 1)
        share = turned * dr.prod(dr.clip(dr.minimum(place, 1 - place) / BORDER, 0, 1))
        reach = clearance + diagonal * dr.safe_sqrt(1 - dr.square(facing)) / facing
        is_seen = dr.abs(depth - dr.gather(mi.Float, self._depths, texel, share > 0)) < reach
        is_seen &= (share > 0) & (depth >= 0) & (depth <= 1)
        # A texel covers more of a face that is tilted.
        return dr.select(is_seen, share, 0), texel, facing * per_area


def _row(chart: Chart, start: int) -> np.ndarray:
    """Six packets. The first texel's index is in two halves, which single precision can hold."""
    sides = chart.box.sides()
    texel = sides[:2] / (chart.columns, chart.rows)
    facing = *chart.box.axes[2], 1 / texel.prod()
    grid = chart.columns, chart.rows, chart.clearance(), np.linalg.norm(texel) / sides[2]
    return np.array([*chart.to_unit()[:3], facing, grid, (*divmod(start, 2**16), 0, 0)], np.float32)
