"""Fetch the libLLVM that an extension bundles, with the libraries it needs and their licences."""

import asyncio
import shutil
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import rattler
from rattler.exceptions import GatewayError, SolverError
from rattler.package_streaming import download_and_extract

from tools.binaries import with_dependencies

ROOT = Path(__file__).parents[1]
LOCK = ROOT / "requirements/llvm.toml"
CHANNEL = "conda-forge"

_LIBRARIES = ("lib/*.so*", "lib/*.dylib", "Library/bin/*.dll")
_LLVM = ("libLLVM*", "LLVM-C*.dll")
# Microsoft's runtime is not ours to hand on, and the wheels need it from the system anyway.
_NOT_BUNDLED = ("ucrt", "vc", "vc14_runtime", "vcomp14", "vs2015_runtime")


class NoLlvm(Exception):
    pass


def llvm_files(target: str, channel: str = CHANNEL) -> dict[str, bytes | Path]:
    """By their paths in the bundle. The libraries find each other within one folder."""
    packages = asyncio.run(_fetch(tomllib.loads(LOCK.read_text())[target], channel))
    owners = {
        path: record
        for record, folder in packages
        for pattern in _LIBRARIES
        for path in folder.glob(pattern)
        if path.is_file()
    }
    llvm = [p for p in owners if any(map(p.match, _LLVM)) and not p.is_symlink()]
    if not llvm:
        raise NoLlvm("its package holds no library")
    libraries = with_dependencies(llvm[:1], owners)
    files: dict[str, bytes | Path] = {path.name: path for path in libraries}

    lines = []
    for record, folder in (p for p in packages if any(owners[n] is p[0] for n in libraries)):
        name = record.name.normalized
        if not (texts := [p for p in folder.glob("*/licenses/**/*") if p.is_file()]):
            raise NoLlvm(f"{name} comes without a licence")
        files |= {f"licences/{name}/{text.name}": text for text in texts}
        lines.append(f"{name} {record.version} ({record.build}): {record.license}\n")
    notice = (
        f"These libraries are builds from {CHANNEL}, without their debugging symbols. Each\n"
        "package's feedstock there holds its recipe and names its source. The GPL's text is\n"
        "the extension's LICENSE.\n\n"
    )
    return files | {"licences/NOTICE.txt": "".join([notice, *lines]).encode()}


async def _fetch(wanted: Mapping[str, Any], channel: str) -> list[tuple[Any, Path]]:
    """Each package's record, and the folder where it lies unpacked."""
    try:
        records = await (_pinned if "pins" in wanted else solved)(wanted, channel)
    except (GatewayError, SolverError) as error:
        raise NoLlvm(" ".join(str(error).split())) from None
    packages = []
    for record in (each for each in records if each.name.normalized not in _NOT_BUNDLED):
        folder = ROOT / "build/llvm" / f"{record.name.normalized}-{record.sha256.hex()[:12]}"
        if not folder.exists():
            shutil.rmtree(partial := folder.with_suffix(".partial"), ignore_errors=True)
            try:
                await download_and_extract(rattler.Client(), record.url, partial, record.sha256)
            except OSError as error:
                raise NoLlvm(f"{record.file_name} could not be fetched ({error})") from None
            partial.rename(folder)
        packages.append((record, folder))
    return packages


async def _pinned(wanted: Mapping[str, Any], channel: str) -> list[Any]:
    pins = wanted["pins"]
    found = await rattler.Gateway().query([channel], [wanted["subdir"]], pins, recursive=False)
    by_hash = {record.sha256.hex(): record for subdir in found for record in subdir}
    if missing := [spec for spec, digest in pins.items() if digest not in by_hash]:
        raise NoLlvm(f"the channel does not offer {', '.join(missing)} as {LOCK.name} pins it")
    return [by_hash[digest] for digest in pins.values()]


async def solved(wanted: Mapping[str, Any], channel: str) -> list[Any]:
    name, version = wanted["system"]
    system = rattler.GenericVirtualPackage(
        rattler.PackageName(name), rattler.Version(version), rattler.BuildString("0")
    )
    subdirs = [wanted["subdir"], "noarch"]
    return await rattler.solve(
        [channel], [wanted["package"]], platforms=subdirs, virtual_packages=[system]
    )
