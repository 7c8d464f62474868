"""How finely a face is sampled for its export."""

import math

from ..job.description import Quality
from ..scene.pieces import Piece

# What print services accept.
_MOST_TRIANGLES = 10**6
_RENDERED_CELLS: dict[Quality, int] = {"draft": 700, "standard": 1024, "final": 1448}
_TRIANGLES_A_RIM_CELL = 6
# The usual grids serve a resolution of up to so many pixels.
_SERVED_PIXELS, _CELLS_A_PIXEL = 384, 1.75


def export_cells(piece: Piece, index: int, quality: Quality, polish: float, resolution: int) -> int:
    """The root of the number of cells in this face's grid."""
    usual = _usual_cells(piece, index, quality, polish)
    return max(usual, round(_CELLS_A_PIXEL * resolution)) if resolution > _SERVED_PIXELS else usual


def _usual_cells(piece: Piece, index: int, quality: Quality, polish: float) -> int:
    if not polish:
        return _RENDERED_CELLS[quality]
    share = max(_MOST_TRIANGLES - piece.kept_triangles(), _MOST_TRIANGLES / 2) / len(piece.faces)
    size = piece.faces[index].size
    rim = _TRIANGLES_A_RIM_CELL * 2 * sum(size) / math.sqrt(math.prod(size))
    # The n for which 2 n^2 + rim n is the share.
    return int(math.sqrt(rim**2 + 8 * share) - rim) // 4
