"""Making shared libraries and the folders that hold them smaller, for any target on any host."""

import struct
from collections.abc import Iterable
from pathlib import Path

_ELF_64_LITTLE = b"\x7fELF\x02\x01"


def stripped(library: bytes) -> bytes:
    """An ELF library without its symbols and debugging data. Any other file is returned as it is.

    The loader reads only the segments, so all that lies outside them can go.
    """
    if not library.startswith(_ELF_64_LITTLE):
        return library
    table, entry_size, count = struct.unpack_from("<Q14xHH", library, 32)
    spans = [(0, 64), (table, entry_size * count)]
    spans += [struct.unpack_from("<8xQ16xQ", library, table + n * entry_size) for n in range(count)]
    kept = bytearray(max(start + size for start, size in spans))
    for start, size in spans:
        kept[start : start + size] = library[start : start + size]
    kept[40:48], kept[60:64] = bytes(8), bytes(4)  # no table of sections
    return bytes(kept)


def with_dependencies(first: Iterable[Path], others: Iterable[Path]) -> list[Path]:
    """ELF, Mach-O and PE files all hold the name of each library that they load as a C string."""
    needed, spare = list(first), {path.name.lower(): path for path in others}
    for library in needed:
        content = library.read_bytes().lower()
        named = [spare.pop(name) for name in list(spare) if f"{name}\0".encode() in content]
        needed += [p for p in named if p.resolve() not in map(Path.resolve, needed)]
    return needed


def keep_modules(modules: Iterable[Path], names: Iterable[str], libraries: Iterable[Path]) -> None:
    """Deletes the extension modules that are not named, and the libraries that only they load."""
    modules, names, libraries = list(modules), set(names), list(libraries)
    kept = [path for path in modules if path.name.partition(".")[0] in names]
    for path in {*modules, *libraries} - set(with_dependencies(kept, libraries)):
        path.unlink()
