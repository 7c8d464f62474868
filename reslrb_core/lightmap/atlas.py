"""Several charts in one image."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..job.results import ChartPlace
from .charts import Chart


def packed(
    charts: Sequence[Chart], images: Sequence[np.ndarray], from_job: np.ndarray
) -> tuple[np.ndarray, list[ChartPlace]]:
    """In shelves. Each chart has a frame of empty texels, which a point outside it reads."""
    sizes = [np.array([chart.columns, chart.rows]) + 2 for chart in charts]
    width = max((size[0] for size in sizes), default=1)
    corners, x, y, height = {}, 0, 0, 1
    for index in sorted(range(len(charts)), key=lambda index: -sizes[index][1]):
        if x + sizes[index][0] > width:
            x, y = 0, height
        corners[index] = np.array([x, y])
        x, height = x + sizes[index][0], max(height, y + sizes[index][1])

    atlas, places = np.zeros((height, width, 4), np.float32), []
    # An image's v runs upwards.
    to_uv = np.array([[1 / width, 0, 0, 0], [0, -1 / height, 0, 1], [0, 0, 1, 0]])
    for index, (chart, image) in enumerate(zip(charts, images, strict=True)):
        left, top = corners[index] + 1
        atlas[top : top + chart.rows, left : left + chart.columns] = image
        to_texels = np.diag([chart.columns, chart.rows, 1, 1])
        to_texels[:2, 3] = left, top
        low = to_uv @ (left - 0.5, top + chart.rows + 0.5, 0, 1)
        high = to_uv @ (left + chart.columns + 0.5, top - 0.5, 0, 1)
        matrix = to_uv @ to_texels @ chart.to_unit() @ from_job
        ways = np.array([chart.box.axes[2], chart.towards_light]) @ from_job[:3, :3]
        x_axis, y_axis, z_axis, origin = map(tuple, matrix.T.tolist())
        bounds = tuple(low[:2].tolist()), tuple(high[:2].tolist())
        places.append(
            ChartPlace((x_axis, y_axis, z_axis, origin), *bounds, *map(tuple, ways.tolist()))
        )
    return atlas, places
