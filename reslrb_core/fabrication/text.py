"""Numbers as text, for the formats that spell them out."""

from typing import IO

import numpy as np

_ROWS_AT_ONCE = 2**15


def write_rows(stream: IO[bytes], pattern: str, rows: np.ndarray) -> None:
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        stream.write(((pattern * len(part)) % tuple(part.ravel().tolist())).encode())
