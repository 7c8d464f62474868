"""Whether a result file is all there. A copy that was cut short is the usual damage."""

import os
import zipfile
from pathlib import Path

_STL_HEADER_BYTES, _STL_FACET_BYTES = 84, 50
_ENDINGS = {".png": b"IEND\xaeB`\x82", ".html": b"</html>"}
_TAIL_BYTES = 64


def is_whole(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            if path.suffix == ".npz":
                with zipfile.ZipFile(stream) as archive:
                    return archive.testzip() is None
            if path.suffix == ".stl":
                facets = int.from_bytes(stream.read(_STL_HEADER_BYTES)[-4:], "little")
                return size == _STL_HEADER_BYTES + _STL_FACET_BYTES * facets
            stream.seek(max(0, size - _TAIL_BYTES))
            return size > 0 and stream.read().rstrip().endswith(_ENDINGS.get(path.suffix, b""))
    except Exception:  # Zip and zlib raise nearly every type.
        return False
