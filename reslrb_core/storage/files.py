"""Reading and writing files so that a failure names the file and leaves no half of one."""

import io
import os
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from ..errors import ReslrbError

_PATIENCE_SECONDS, _POLL_SECONDS = 2, 0.01
# ERROR_ACCESS_DENIED and ERROR_SHARING_VIOLATION.
_IN_USE = (5, 32)


@contextmanager
def writing(path: Path, is_durable: bool = False) -> Iterator[BinaryIO]:
    """The file appears whole when the block ends, or not at all. Durable outlasts a power cut."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
            if is_durable:
                stream.flush()
                os.fsync(stream.fileno())
        _patiently(lambda: partial.replace(path))
    except OSError as error:
        raise cannot_write(path, error) from None
    finally:
        with suppress(OSError):
            partial.unlink()


def remove(path: Path) -> None:
    try:
        _patiently(lambda: path.unlink(missing_ok=True))
    except OSError as error:
        raise cannot_write(path, error) from None


def move(path: Path, to: Path) -> None:
    try:
        _patiently(lambda: path.rename(to))
    except OSError as error:
        raise cannot_write(path, error) from None


def _patiently(change: Callable[[], object]) -> None:
    """Windows changes no file that is open, as in the panel, a viewer or a virus scanner."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            change()
            return
        except OSError as error:
            if not _may_be_open(error) or time.monotonic() > deadline:
                raise
        time.sleep(_POLL_SECONDS)


def _may_be_open(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _IN_USE


def make_folder(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from None


def remove_partials(folder: Path) -> None:
    """Those that a killed process left."""
    for path in folder.glob(".*.partial"):
        with suppress(OSError):
            path.unlink()


def write(path: Path, content: bytes) -> None:
    with writing(path) as stream:
        stream.write(content)


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise ReslrbError(f'Cannot read "{path}": {error.strerror}. Check its path.') from None


def read(path: Path, most_bytes: int | None = None) -> bytes:
    with reading(path) as stream:
        if most_bytes and (size := os.fstat(stream.fileno()).st_size) > most_bytes:
            raise ReslrbError(
                f'"{path}" has {size / 1e6:,.0f} MB, and the limit is {most_bytes / 1e6:,.0f}. '
                "Check that it is the right file, or make it smaller."
            )
        return stream.read()


def cannot_write(path: Path, error: OSError) -> ReslrbError:
    remedy = "Close any program that has it open, or use" if _may_be_open(error) else "Use"
    return ReslrbError(
        f'Cannot write "{path}": {(error.strerror or "").rstrip(".")}. '
        f"{remedy} a folder that is writable and has room."
    )


def pack_arrays(arrays: dict[str, np.ndarray]) -> bytes:
    stream = io.BytesIO()
    np.savez(stream, **arrays)  # type: ignore[arg-type]
    return stream.getvalue()


def read_arrays(
    path: Path, *names: str, optional: Sequence[str] = (), must_be_finite: bool = True
) -> dict[str, np.ndarray]:
    """The named arrays of an .npz file in that order, or all. Each holds real numbers."""
    with reading(path) as stream:
        return _arrays(stream, path, names, optional, must_be_finite)


def unpack_arrays(content: bytes, path: Path, *names: str) -> dict[str, np.ndarray]:
    return _arrays(io.BytesIO(content), path, names, (), must_be_finite=True)


def checksums(stream: BinaryIO, path: Path) -> dict[str, tuple[int, int]]:
    """The CRC and the size that an .npz file keeps of each array. It reads none of them."""
    with _decoding(path), zipfile.ZipFile(stream) as archive:
        return {each.filename: (each.CRC, each.file_size) for each in archive.infolist()}


def shapes_in(path: Path) -> dict[str, tuple[int, ...]]:
    """Of the arrays in an .npz file, without reading them."""
    with reading(path) as stream, _decoding(path), zipfile.ZipFile(stream) as archive:
        shapes = {}
        for name in archive.namelist():
            with archive.open(name) as member:
                is_first = npy.read_magic(member) == (1, 0)
                header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
                shapes[name.removesuffix(".npy")] = header(member)[0]
        return shapes


def flattened(groups: Iterable[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """The names of the first group start with "0.", and so on."""
    return {f"{n}.{name}": each for n, group in enumerate(groups) for name, each in group.items()}


def groups_of(arrays: dict[str, np.ndarray]) -> list[dict[str, np.ndarray]]:
    """Undoes `flattened`."""
    groups = (
        {key.partition(".")[2]: a for key, a in arrays.items() if key.startswith(f"{number}.")}
        for number in count()
    )
    return list(takewhile(bool, groups))


def text_array(text: str) -> np.ndarray:
    return np.frombuffer(text.encode(), np.uint8)


def _arrays(
    stream: BinaryIO,
    path: Path,
    names: Sequence[str],
    optional: Sequence[str],
    must_be_finite: bool,
) -> dict[str, np.ndarray]:
    with _decoding(path), np.load(stream, allow_pickle=False) as archive:
        present = [name for name in (optional if names else archive) if name in archive]
        arrays = {name: archive[name] for name in (*names, *present)}
        for each in arrays.values():
            if each.dtype.kind not in "biuf" or (must_be_finite and not np.isfinite(each).all()):
                raise ValueError
        return arrays


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception:  # Zip, zlib and NumPy's header parser raise nearly every type.
        raise damaged(path) from None


def damaged(path: Path) -> ReslrbError:
    return ReslrbError(f'"{path}" is damaged. Restore it from a copy, or create the job again.')
