"""How triangles hang together."""

import numpy as np


def edges_of(faces: np.ndarray) -> np.ndarray:
    return np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1).reshape(-1, 2)


def open_edges(faces: np.ndarray) -> np.ndarray:
    """Those that no face runs along the other way."""
    edges = edges_of(faces)
    return np.asarray(edges[is_open(edges)])


def is_open(edges: np.ndarray) -> np.ndarray:
    start, end = edges.astype(np.int64).T
    return ~np.isin(start << 32 | end, end << 32 | start)


def doubled_edges(faces: np.ndarray) -> np.ndarray:
    """Those that several faces run along the same way, as no manifold's do."""
    start, end = edges_of(faces).astype(np.int64).T
    _, first, counts = np.unique(start << 32 | end, return_index=True, return_counts=True)
    return np.asarray(edges_of(faces)[first[counts > 1]])


def loops_of(edges: np.ndarray) -> list[np.ndarray]:
    """Each as its vertices in order. No two edges may start at one vertex."""
    following, loops = dict(edges.tolist()), []
    while following:
        loop = [next(iter(following))]
        while (onward := following.pop(loop[-1])) != loop[0]:
            loop.append(onward)
        loops.append(np.array(loop))
    return loops


def quads(a: np.ndarray, b: np.ndarray, c: np.ndarray, d: np.ndarray) -> np.ndarray:
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)


def grid_facets(shape: tuple[int, ...]) -> np.ndarray:
    grid = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    return quads(grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1])


def components(faces: np.ndarray) -> np.ndarray:
    """A label for each face, which all that it is connected to share."""
    labels = np.arange(faces.max() + 1)
    while ((corners := labels[faces]) != corners[:, :1]).any():
        np.minimum.at(labels, corners, corners.min(axis=1, keepdims=True))
        while (labels[labels] != labels).any():
            labels = labels[labels]
    return np.asarray(labels[faces[:, 0]])
