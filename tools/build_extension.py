"""Build the Blender extension for one platform and Python, with the locked wheels inside."""

import argparse
import json
import platform
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from bundle_llvm import llvm_files

ROOT = Path(__file__).parents[1]
# Blender brings NumPy, and only the command line needs tqdm.
BUNDLED = ("mitsuba", "drjit", "pillow", "imagecodecs", "tifffile")
WHEEL_TAGS = {
    "linux-x64": ("manylinux_2_28_x86_64", "manylinux2014_x86_64"),
    "linux-arm64": ("manylinux_2_28_aarch64", "manylinux2014_aarch64"),
    "windows-x64": ("win_amd64",),
    "macos-arm64": ("macosx_11_0_arm64",),
}


def this_platform() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    return f"{system}-{'x64' if platform.machine().lower() in ('x86_64', 'amd64') else 'arm64'}"


def download_wheels(target: str, python: str) -> list[Path]:
    entries = re.split(r"\n(?=\S)", (ROOT / "requirements/dev.lock").read_text())
    pins = "\n".join(entry for entry in entries if entry.partition("==")[0] in BUNDLED)
    folder = ROOT / "build/wheels" / f"{target}-py{python}"
    requirements = folder / "requirements.txt"
    folder.mkdir(parents=True, exist_ok=True)
    if not requirements.exists() or requirements.read_text() != pins:
        for stale in folder.glob("*.whl"):
            stale.unlink()
        requirements.write_text(pins)
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--require-hashes"]
    command += ["--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
    command += [f"--platform={tag}" for tag in WHEEL_TAGS[target]]
    if subprocess.run([*command, f"--requirement={requirements}"]).returncode:
        sys.exit(f"There are no wheels to be had for {target} and Python {python}.")
    return sorted(folder.glob("*.whl"))


def build(target: str, python: str, out: Path) -> Path:
    wheels = {f"wheels/{wheel.name}": wheel for wheel in download_wheels(target, python)}
    llvm = llvm_files() if target == "linux-x64" else {}
    manifest = (ROOT / "blender_manifest.toml").read_text()
    additions = f"platforms = {json.dumps([target])}\n"
    additions += f"wheels = {json.dumps([f'./{name}' for name in wheels])}\n"
    sources = [ROOT / "__init__.py", ROOT / "LICENSE", *sorted(ROOT.glob("reslrb_*/**/*.py"))]

    out.mkdir(parents=True, exist_ok=True)
    path = out / f"reslrb-{tomllib.loads(manifest)['version']}-{target}-py{python}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        archive.writestr("blender_manifest.toml", additions + manifest)
        for source in sources:
            archive.write(source, source.relative_to(ROOT))
        for name, file in llvm.items():
            archive.write(file, f"reslrb_core/libllvm/{name}")
        for name, wheel in wheels.items():
            archive.write(wheel, name, zipfile.ZIP_STORED)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=WHEEL_TAGS, default=this_platform())
    parser.add_argument("--python", default="3.11", help="the version that your Blender runs")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    options = parser.parse_args()
    print(build(options.platform, options.python, options.out))


if __name__ == "__main__":
    main()
