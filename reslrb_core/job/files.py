"""Reading and writing files so that a failure names the file and leaves no half of one."""

import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..errors import ReslrbError


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """The file appears whole when the block ends, or not at all."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    except OSError as error:
        raise cannot_write(path, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write(path: Path, content: bytes) -> None:
    with writing(path) as stream:
        stream.write(content)


def read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ReslrbError(f'Cannot read "{path}": {error.strerror}. Check its path.') from None


def cannot_write(path: Path, error: OSError) -> ReslrbError:
    return ReslrbError(
        f'Cannot write "{path}": {error.strerror}. Use a folder that is writable and has room.'
    )


def pack_arrays(arrays: dict[str, np.ndarray]) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, **arrays)  # type: ignore[arg-type]
    return stream.getvalue()


def read_arrays(path: Path, *names: str, optional: Sequence[str] = ()) -> dict[str, np.ndarray]:
    """The named arrays of an .npz file in that order, or all. Each holds finite real numbers."""
    return unpack_arrays(read(path), path, *names, optional=optional)


def unpack_arrays(
    content: bytes, path: Path, *names: str, optional: Sequence[str] = ()
) -> dict[str, np.ndarray]:
    try:
        with np.load(io.BytesIO(content), allow_pickle=False) as archive:
            present = [name for name in (optional if names else archive) if name in archive]
            arrays = {name: archive[name] for name in (*names, *present)}
        if all(a.dtype.kind in "biuf" and np.isfinite(a).all() for a in arrays.values()):
            return arrays
    except (
        ValueError,
        TypeError,
        KeyError,
        EOFError,
        RuntimeError,
        zipfile.BadZipFile,
        zlib.error,
    ):
        pass
    raise damaged(path)


def damaged(path: Path) -> ReslrbError:
    return ReslrbError(f'"{path}" is damaged. Restore it from a copy, or create the job again.')
