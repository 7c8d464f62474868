"""Fetch the libLLVM that the Linux extension bundles, with its libraries and their licences."""

import asyncio
import hashlib
import sys
import tomllib
from pathlib import Path

import rattler

ROOT = Path(__file__).parents[1]
LOCK = ROOT / "requirements/llvm.toml"
CHANNEL = "conda-forge"


def llvm_files() -> dict[str, Path]:
    """By their paths in the bundle. The libraries find each other within one folder."""
    packages = tomllib.loads(LOCK.read_text())
    home = ROOT / "build/llvm" / hashlib.sha256(LOCK.read_bytes()).hexdigest()[:12]
    notice = home / "NOTICE.txt"
    if not notice.exists():
        notice.write_text(asyncio.run(_fetch(packages, home)))

    files = {"licences/NOTICE.txt": notice}
    for name, package in packages.items():
        files |= {library: home / "prefix/lib" / library for library in package["libraries"]}
        unpacked = home / "cache" / f"{name}-{package['version']}-{package['build']}"
        texts = [p for p in unpacked.glob("*/licenses/**/*") if p.is_file()]
        if not texts:
            sys.exit(f"{name} comes without a licence, so it cannot be bundled.")
        files |= {f"licences/{name}/{text.name}": text for text in texts}
    return files


async def _fetch(packages: dict[str, dict], home: Path) -> str:
    """Returns the text of the notice."""
    specs = [f"{name} =={each['version']} {each['build']}" for name, each in packages.items()]
    found = await rattler.Gateway().query([CHANNEL], ["linux-64"], specs, recursive=False)
    by_hash = {record.sha256.hex(): record for subdir in found for record in subdir}
    if missing := [name for name, each in packages.items() if each["sha256"] not in by_hash]:
        sys.exit(f"{CHANNEL} does not offer {', '.join(missing)} as {LOCK.name} pins it.")
    records = [by_hash[each["sha256"]] for each in packages.values()]
    await rattler.install(
        records, home / "prefix", home / "cache", execute_link_scripts=False, show_progress=False
    )
    lines = [f"{r.name.normalized} {r.version} ({r.build}): {r.license}" for r in records]
    return (
        f"These libraries are unchanged builds from {CHANNEL}. Each package's feedstock there\n"
        "holds its recipe and names its source. The GPL's text is the extension's LICENSE.\n\n"
        + "\n".join(lines)
        + "\n"
    )
