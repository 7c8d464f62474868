"""Build the Blender extension, with the locked wheels and an LLVM inside."""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from itertools import product
from pathlib import Path

from reslrb_core.launch.editions import BLENDERS, this_platform, zip_name
from tools import wheels
from tools.binaries import keep_modules, stripped
from tools.bundle_llvm import CHANNEL, NoLlvm, llvm_files
from tools.notices import notices

ROOT = Path(__file__).parents[1]
# Blender brings NumPy, and only the command line needs the project's other dependencies.
BUNDLED = (
    *("mitsuba", "drjit", "shapely", "font-source-sans-pro", "coloraide"),
    *("pillow", "imagecodecs", "tifffile", "openexr", "pi-heif", "pypdfium2", "resvg-py"),
)
# The modules of imagecodecs for PNG, Radiance, ICC profiles and each compression of TIFF.
CODECS = (
    *("_shared", "_shared_cython", "_png", "_rgbe", "_cms", "_imcd", "_ccitt", "_deflate", "_zlib"),
    *("_lzma", "_zstd", "_lerc", "_webp", "_jpeg8", "_ljpeg", "_jpeg2k", "_jpegxl", "_jpegxr"),
)
_RECIPE = (
    *("requirements/dev.lock", "requirements/llvm.toml", "requirements/notices.toml"),
    *(f"tools/{name}.py" for name in ("build_extension", "bundle_llvm", "binaries", "notices")),
)


def build(target: str, python: str, out: Path, channel: str) -> Path:
    manifest = (ROOT / "blender_manifest.toml").read_text()
    sources = [ROOT / "__init__.py", ROOT / "LICENSE", *sorted(ROOT.glob("reslrb_*/**/*.py"))]
    path = out / zip_name(tomllib.loads(manifest)["version"], target, python)
    out.mkdir(parents=True, exist_ok=True)
    _write_dependencies(path, target, python, channel)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        bundled = [f"./{name}" for name in archive.namelist() if name.endswith(".whl")]
        additions = f"platforms = {json.dumps([target])}\nwheels = {json.dumps(bundled)}\n"
        archive.writestr("blender_manifest.toml", additions + manifest)
        for source in sources:
            archive.write(source, source.relative_to(ROOT))
    return path


def _write_dependencies(path: Path, target: str, python: str, channel: str) -> None:
    """A zip of all that is not ours. It is slow to compress, so a whole one is kept in build/."""
    recipe = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in _RECIPE))
    recipe.update(channel.encode())
    kept = ROOT / "build/zips" / f"{target}-py{python}-{recipe.hexdigest()[:12]}.zip"
    if kept.exists():
        shutil.copyfile(kept, path)
        return
    try:
        llvm = llvm_files(target, channel)
    except NoLlvm as reason:
        llvm = {}
        print(f"{path.name} has no LLVM, so its users need their own: {reason}", file=sys.stderr)
    bundled = wheels.download(target, python, BUNDLED)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("NOTICES.txt", notices(bundled))
        for name, file in llvm.items():
            content = file if isinstance(file, bytes) else stripped(file.read_bytes())
            archive.writestr(f"reslrb_core/libllvm/{name}", content)
        for wheel in bundled:
            if wheel.name.startswith("imagecodecs-"):
                _write_codecs(archive, wheel)
            else:
                archive.write(wheel, f"wheels/{wheel.name}", zipfile.ZIP_STORED)
    if llvm:
        kept.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
            Path(shutil.copy(path, folder)).replace(kept)


def _write_codecs(archive: zipfile.ZipFile, wheel: Path) -> None:
    """Only the worker sees these. Blender would share a wheel, which must therefore be whole."""
    with tempfile.TemporaryDirectory() as temporary:
        shutil.unpack_archive(wheel, folder := Path(temporary), "zip")
        modules = [*folder.glob("imagecodecs/*.so"), *folder.glob("imagecodecs/*.pyd")]
        libraries = [*folder.glob("*.libs/*"), *folder.glob("*/.dylibs/*"), *folder.glob("*/*.dll")]
        keep_modules(modules, CODECS, libraries)
        for file in sorted(folder.rglob("*")):
            name = file.relative_to(folder).as_posix()
            if file.is_file() and ".dist-info/" not in name:
                archive.writestr(f"reslrb_core/codecs/{name}", stripped(file.read_bytes()))


def build_repository(out: Path, channel: str) -> None:
    """Every zip, and the index by which Blender installs and updates from a web folder."""
    tool = next((ROOT / ".venv-blender/").glob("**/bl_pkg/cli/blender_ext.py"), None)
    if tool is None:
        sys.exit("Blender writes the index, and bpy is not installed. Set BLENDER_PYTHON.")
    for earlier in out.glob("reslrb-*.zip"):
        earlier.unlink()
    for target, python in product(wheels.WHEEL_TAGS, BLENDERS):
        print(build(target, python, out, channel), flush=True)
    subprocess.run(
        [sys.executable, tool, "server-generate", "--repo-dir", out, "--html"], check=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=wheels.WHEEL_TAGS, default=this_platform())
    parser.add_argument("--python", default="3.11", help="the version that your Blender runs")
    parser.add_argument("--all", action="store_true", help="every zip, and their index")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    parser.add_argument("--channel", default=CHANNEL, help="a mirror to take LLVM from")
    options = parser.parse_args()
    if options.all:
        build_repository(options.out, options.channel)
    else:
        print(build(options.platform, options.python, options.out, options.channel))


if __name__ == "__main__":
    main()
