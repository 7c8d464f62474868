"""A patch of a mesh, as its outline cuts it out of a grid of facets."""

import numpy as np

from .topology import grid_facets, loops_of, quads

_LEAST_CUT, _FAR = 0.02, 2.0  # in cells
_LONGEST_SPIKE = 24
_PAIRS_AT_ONCE = 2**20


class OutlineTooFine(Exception):
    """It has a neck or a hole that is narrower than the grid's cells."""


class Cut:
    """`points` are the mesh's, with x and y in cells of a grid of this `shape`.

    The cut's own points are numbered: first the mesh's, then the rim's, the belt's and the grid's.
    The rim is where the outline crosses the grid. The belt lies under it, just above the mesh.
    With an `inset`, the rim lies so many cells within the outline, and is joined to it directly.
    """

    def __init__(
        self, points: np.ndarray, outline: np.ndarray, shape: tuple[int, ...], inset: float = 0
    ) -> None:
        self._points, self._has_belt = points, not inset
        is_in = _without_islands(~_without_islands(~_enclosed(points[outline], shape)))
        if inset:
            is_in = _without_islands(_shrunk(is_in, points[outline], inset))
        rows, columns = np.nonzero(_dilated(is_in) & _dilated(~is_in))
        _, _, offsets = _nearest(np.stack([columns, rows], axis=1), points[outline])
        distances = np.full(shape, _FAR, np.float32)
        distances[rows, columns] = np.clip(abs(np.hypot(*offsets.T[:2]) - inset), _LEAST_CUT, _FAR)
        self.inside = np.where(is_in, distances, -distances)
        """By grid point. The patch is where this, interpolated over each facet, is positive."""
        self.outline_heights = np.full(shape, -np.inf, np.float32)
        """At the grid points beside the outline."""
        self.outline_heights[rows, columns] = offsets[:, 2]

        rim_edges = self._cross_facets(np.ravel_multi_index((rows, columns), shape))
        grid_points = np.stack(np.unravel_index(self._crossed, shape)[::-1], axis=-1)
        self._rim_xy = self._on_rim(grid_points[:, 0], grid_points[:, 1])
        self._rim_floor = np.zeros(len(self._rim_xy))
        self.skirt = self._join(loops_of(rim_edges), loops_of(outline))
        """The triangles from the rim down to the outline."""

    def facets(self) -> np.ndarray:
        whole = grid_facets(self.inside.shape)
        whole = whole[(self.inside > 0).ravel()[whole].all(axis=1)]
        return np.concatenate([whole + self._first_of_grid(), self._cut_facets])

    def rim_and_belt(self, heights: np.ndarray, gap: float) -> np.ndarray:
        """The belt keeps `gap` above the mesh, which lets it fan down to few points unfolded."""
        rim = self._on_rim(*heights.ravel()[self._crossed].T[..., None])[:, 0]
        belt = np.minimum(self._rim_floor + gap, (self._rim_floor + rim) / 2)
        return np.concatenate([np.column_stack([self._rim_xy, z]) for z in (rim, belt)])

    def _first_of_grid(self) -> int:
        return len(self._points) + 2 * len(self._crossed)

    def _on_rim(self, at_first: np.ndarray, at_second: np.ndarray) -> np.ndarray:
        first, second = self.inside.ravel()[self._crossed].astype(float).T
        return np.asarray(at_first + (first / (first - second))[:, None] * (at_second - at_first))

    def _cross_facets(self, near: np.ndarray) -> np.ndarray:
        """Finds the grid's edges that the outline crosses. Returns the rim's edges."""
        stride = self.inside.shape[1]
        facets = quads(near, near + 1, near + stride + 1, near + stride)
        is_in = (self.inside > 0).take(facets, mode="clip")
        is_crossed = is_in.any(axis=1) & ~is_in.all(axis=1)
        facets, is_in = facets[is_crossed], is_in[is_crossed]
        is_tip = is_in.sum(axis=1) == 1
        odd_one = np.argmax(is_in == is_tip[:, None], axis=1)
        p, q, r = np.take_along_axis(facets, (odd_one[:, None] + range(3)) % 3, axis=1).T
        pairs = np.sort(np.concatenate([np.stack([p, q], 1), np.stack([p, r], 1)]))
        self._crossed, numbers = np.unique(pairs, axis=0, return_inverse=True)
        on_pq, on_pr = numbers.reshape(2, -1)

        p, q, r = (each + self._first_of_grid() for each in (p, q, r))
        pq, pr = on_pq + len(self._points), on_pr + len(self._points)
        stumps = quads(*(each[~is_tip] for each in (pq, q, r, pr)))
        self._cut_facets = np.concatenate([np.stack([p, pq, pr], axis=1)[is_tip], stumps])
        return np.where(is_tip[:, None], np.stack([on_pq, on_pr], 1), np.stack([on_pr, on_pq], 1))

    def _join(self, rims: list[np.ndarray], outlines: list[np.ndarray]) -> np.ndarray:
        if len(rims) != len(outlines):
            raise OutlineTooFine
        lines = [self._points[np.stack([each, np.roll(each, -1)], axis=1)] for each in outlines]
        triangles = []
        for rim in rims:
            probes = self._rim_xy[rim[:: len(rim) // 16 + 1]]
            match = np.argmin([np.abs(_nearest(probes, each)[2][:, :2]).sum() for each in lines])
            outline, line = outlines.pop(match), lines.pop(match)
            edge, share, offsets = _nearest(self._rim_xy[rim], line)
            self._rim_floor[rim] = offsets[:, 2]
            top = rim + len(self._points)
            belt = top + len(self._crossed) if self._has_belt else top
            if self._has_belt:
                triangles.append(quads(belt, np.roll(belt, -1), np.roll(top, -1), top))
            triangles.append(_stitched(belt, outline, edge + share))
        return np.concatenate(triangles)


def _stitched(upper: np.ndarray, lower: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The band between two loops. `places` says how far along the lower each upper vertex lies."""
    count = len(lower)
    travelled = np.unwrap(np.append(places, places[0]), period=count)
    if round(travelled[-1] - travelled[0]) != count:
        raise OutlineTooFine
    nearest = np.maximum.accumulate(np.floor(travelled + 0.5).astype(int))
    nearest = np.append(np.minimum(nearest[:-1], nearest[0] + count), nearest[0] + count)
    passed = np.arange(nearest[0], nearest[-1])
    standing = [np.roll(upper, -1), upper, lower[nearest[1:] % count]]
    hanging = [
        lower[passed % count],
        lower[(passed + 1) % count],
        np.repeat(upper, np.diff(nearest)),
    ]
    return np.concatenate([np.stack(standing, axis=1), np.stack(hanging, axis=1)])


def _shrunk(mask: np.ndarray, lines: np.ndarray, distance: float) -> np.ndarray:
    """Without the points that lie within `distance` of the `lines`."""
    near = ~mask
    for _ in range(int(1.5 * distance) + 1):
        near = _dilated(near)
    rows, columns = np.nonzero(near & mask)
    offsets, kept = _nearest(np.stack([columns, rows], axis=1), lines)[2], mask.copy()
    kept[rows, columns] = np.hypot(*offsets.T[:2]) > distance
    return kept


def _enclosed(lines: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Which grid points have an odd number of `lines` to their left."""
    first, beyond = np.sort(np.ceil(lines[..., 1]).astype(int), axis=1).T
    counts = beyond - first
    rows = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts - first, counts)
    (x0, y0, _), (x1, y1, _) = np.repeat(lines, counts, axis=0).transpose(1, 2, 0)
    crossings = np.zeros(shape, np.uint8)
    np.add.at(crossings, (rows, np.ceil(x0 + (rows - y0) / (y1 - y0) * (x1 - x0)).astype(int)), 1)
    return np.asarray(np.cumsum(crossings, axis=1, dtype=np.uint8) % 2 == 1)


def _nearest(points: np.ndarray, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In plan: the nearest line, how far along it, and the way there. Points have a z of 0."""
    start, along = lines[:, 0], lines[:, 1] - lines[:, 0]
    dual = along[:, :2] / np.maximum(np.sum(along[:, :2] ** 2, axis=1, keepdims=True), 1e-20)

    def share_of(ways: np.ndarray, duals: np.ndarray) -> np.ndarray:
        return np.clip(ways[..., 0] * duals[..., 0] + ways[..., 1] * duals[..., 1], 0, 1)

    found = []
    for part in np.array_split(points, len(points) * len(lines) // _PAIRS_AT_ONCE + 1):
        ways = part[:, None] - start[:, :2]
        misses = ways - share_of(ways, dual)[..., None] * along[:, :2]
        found.append(np.argmin(misses[..., 0] ** 2 + misses[..., 1] ** 2, axis=1))
    index = np.concatenate(found)
    share = share_of(points - start[index, :2], dual[index])
    nearest = start[index] + share[:, None] * along[index]
    return index, share, nearest - np.pad(points, ((0, 0), (0, 1)))


def _dilated(mask: np.ndarray) -> np.ndarray:
    """By one edge of the facets."""
    grown = mask.copy()
    ahead, behind, same = slice(1, None), slice(-1), slice(None)
    for rows, columns in ((True, False), (False, True), (True, True)):
        one, other = ((way if rows else same, way if columns else same) for way in (ahead, behind))
        grown[one] |= mask[other]
        grown[other] |= mask[one]
    return grown


def _without_islands(mask: np.ndarray) -> np.ndarray:
    """A grid breaks a sharp tip into islands."""
    kept = ~_dilated(~mask)
    for _ in range(_LONGEST_SPIKE):
        kept = _dilated(kept) & mask
    return kept
