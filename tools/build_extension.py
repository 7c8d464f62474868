"""Build the Blender extension, with the locked wheels and an LLVM inside."""

import argparse
import json
import subprocess
import sys
import tomllib
import zipfile
from itertools import product
from pathlib import Path

import wheels

from bundle_llvm import CHANNEL, NoLlvm, llvm_files
from reslrb_core.launch.editions import BLENDERS, this_platform, zip_name

ROOT = Path(__file__).parents[1]
# Blender brings NumPy, and only the command line needs the project's other dependencies.
BUNDLED = (
    *("mitsuba", "drjit", "shapely", "font-source-sans-pro"),
    *("pillow", "imagecodecs", "tifffile", "openexr", "pi-heif", "pypdfium2", "resvg-py"),
)


def build(target: str, python: str, out: Path, channel: str) -> Path:
    bundled = {f"wheels/{each.name}": each for each in wheels.download(target, python, BUNDLED)}
    manifest = (ROOT / "blender_manifest.toml").read_text()
    additions = f"platforms = {json.dumps([target])}\n"
    additions += f"wheels = {json.dumps([f'./{name}' for name in bundled])}\n"
    sources = [ROOT / "__init__.py", ROOT / "LICENSE", *sorted(ROOT.glob("reslrb_*/**/*.py"))]
    path = out / zip_name(tomllib.loads(manifest)["version"], target, python)
    try:
        llvm = llvm_files(target, channel)
    except NoLlvm as reason:
        llvm = {}
        print(f"{path.name} has no LLVM, so its users need their own: {reason}", file=sys.stderr)

    out.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("blender_manifest.toml", additions + manifest)
        for source in sources:
            archive.write(source, source.relative_to(ROOT))
        for name, file in llvm.items():
            content = file if isinstance(file, bytes) else file.read_bytes()
            archive.writestr(f"reslrb_core/libllvm/{name}", content)
        for name, wheel in bundled.items():
            archive.write(wheel, name, zipfile.ZIP_STORED)
    return path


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
