"""Reading the result of a trace job, as the add-on's shader does."""

import io

import numpy as np

from ..job.results import LEAST_FACING, TraceReport
from ..storage import files
from ..storage.folder import JobFolder


def irradiance_at(
    folder: JobFolder, points: np.ndarray, normal: tuple[float, ...] = (0, 0, -1)
) -> np.ndarray:
    """By point and channel, from the nearest texels, on a face with this `normal`."""
    import OpenEXR

    report, stream = folder.finished_report(), io.BytesIO(files.read(folder.light_file))
    assert isinstance(report, TraceReport)
    image = OpenEXR.File(stream).channels()["RGBA"].pixels[::-1].astype(np.float32)
    total = np.zeros((len(points), 3))
    for chart in (*report.direct, *report.ambient):
        places = points @ np.array(chart.columns[:3]) + chart.columns[3]
        uvs = np.clip(places[:, :2], chart.low, chart.high)
        columns, rows = (uvs * image.shape[1::-1]).astype(int).T
        texels = image[rows, columns]
        is_seen = (places[:, 2] >= 0) & (places[:, 2] <= texels[:, 3])
        total += texels[:, :3] * is_seen[:, None] * (np.dot(normal, chart.normal) > LEAST_FACING)
    return total
