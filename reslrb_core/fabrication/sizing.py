"""A file with as much detail as its piece needs and a service's limits allow."""

import io
import math
from dataclasses import dataclass

from ..errors import ReslrbError
from ..geometry.numbers import plain
from ..geometry.outline import OutlineTooFine
from .formats import coarse_body
from .mould import Body, Mould
from .options import ExportOptions

# Along a face's shorter side. Fewer hold no picture.
_LEAST_CELLS = 24
_MARGIN = 0.995


@dataclass(frozen=True)
class Sized:
    content: bytes
    notes: list[str]
    share: float


def within_limits(body: Body, name: str, share: float, options: ExportOptions) -> Sized:
    """With at most this share of the detail."""
    exporter, shape = options.exporter, body.casting if isinstance(body, Mould) else body
    most_mb = options.max_mb or exporter.usual_mb or math.inf
    cells = min((min(each.heights.shape) - 1 for each in shape.reliefs), default=1)
    least = share if exporter.holds == "lines" else min(_LEAST_CELLS / cells, share)
    refusal = None
    while True:
        try:
            count = len(coarse_body(body, share).solid().faces) if options.max_triangles else 0
            excess = count / (options.max_triangles or 1)
            flag, found = f"--max-triangles {options.max_triangles}", f"{count:,} triangles"
            if excess <= 1:
                notes = exporter.write(body, name, share, stream := io.BytesIO())
                if (excess := stream.tell() / 1e6 / most_mb) <= 1:
                    return Sized(stream.getvalue(), notes, share)
                flag, found = f"--max-mb {most_mb:g}", f"{plain(stream.tell() / 1e6, 2)} MB"
        except OutlineTooFine:
            # Its holes and necks are narrower than these cells.
            if refusal is None:
                share = least = 1
                continue
            raise refusal from None
        refusal = ReslrbError(
            f'"{name}" cannot be written within {flag}, since it still takes {found} with little '
            "of its detail left. Raise the limit, or choose another format."
        )
        if share <= least:
            raise refusal
        share = max(share * _MARGIN / math.sqrt(excess), least)
