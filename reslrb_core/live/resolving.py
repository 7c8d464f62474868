"""A fit's film as a live light, so that the picture resolves on the receiver itself."""

import numpy as np

from ..geometry.mesh import normalized
from ..job.description import Placement
from ..job.live import LiveLight
from ..job.results import ChartPlace
from ..plan.raster import Raster
from .framing import corners_of
from .sharpening import usual_irradiance

# Light from beyond the film piles up in these pixels of its border.
_BORDER = 2


def light_of(raster: Raster, light: np.ndarray, frame: Placement) -> tuple[LiveLight, np.ndarray]:
    corners = corners_of(frame, raster.frame)
    origin, along, _, above = np.array(corners)
    right, up, (rows, columns) = along - origin, above - origin, raster.frame
    normal, spread = normalized(np.cross(right, up)), raster.margin / np.array([columns, rows])
    # A curved receiver may lie half the picture's width before or behind its frame.
    depth = -normal * np.linalg.norm(right)
    from_unit = np.eye(4)
    from_unit[:3, :3] = np.transpose([*([right, up] * (1 + 2 * spread[:, None])), depth])
    from_unit[:3, 3] = origin - spread @ [right, up] - depth / 2
    x_axis, y_axis, z_axis, offset = map(tuple, np.linalg.inv(from_unit)[:3].T.tolist())
    chart = ChartPlace((x_axis, y_axis, z_axis, offset), (0, 0), (1, 1), tuple(normal.tolist()))

    image, inner = np.zeros((*light.shape[:2], 4), np.float32), (slice(_BORDER, -_BORDER),) * 2
    irradiance = np.maximum(light[inner], 0) * columns**2 / (right @ right)
    image[inner][..., :3], image[..., 3] = np.nan_to_num(irradiance, posinf=0), 1
    return LiveLight(0, (chart,), usual_irradiance(raster.cropped(image)), (corners,)), image
