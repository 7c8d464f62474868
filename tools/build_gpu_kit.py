"""Pack what a Linux machine with only a Python and a GPU needs for the checks and benchmarks."""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import wheels

from bundle_llvm import with_dependencies

ROOT = Path(__file__).parents[1]
MOST_BYTES = 64 * 2**20

_PROJECT = (
    *("reslrb_core", "benchmarks", "examples", "tests/core/tracer", "tests/support"),
    *("tests/conftest.py", "pyproject.toml", "blender_manifest.toml", "LICENSE"),
)
_PACKAGES = (
    *("mitsuba", "drjit", "numpy", "tqdm", "trimesh"),
    *("pillow", "imagecodecs", "tifffile", "pi-heif", "openexr"),
    *("pytest", "iniconfig", "packaging", "pluggy", "pygments", "hypothesis", "sortedcontainers"),
)
_UNUSED = ("bin", "mitsuba/include", "drjit/include", "numpy/**/tests", "**/*.pyi", "PIL/_avif.*")
_CODECS = ("_png", "_cms", "_rgbe", "_imcd", "_shared", "_shared_cython")
_RUN = """#!/bin/sh
# Runs "doctor", "gradients" or "bench" with any further arguments. PYTHON must be {python}.
set -eu
cd "$(dirname "$0")"
PYTHON=${{PYTHON:-python3}}
if ! "$PYTHON" --version | grep -qF ' {python}.'; then
    echo "This kit needs Python {python}. Name one in PYTHON." >&2
    exit 1
fi
unset PYTHONPATH
# An environment that holds the kit's packages alone, and the "reslrb" command.
"$PYTHON" -m venv --clear --without-pip env
printf '%s\\n' "$PWD" "$PWD/packages" > env/lib/python{python}/site-packages/kit.pth
printf '#!/bin/sh\\nexec "${{0%%/*}}/python" -m reslrb_core.cli "$@"\\n' > env/bin/reslrb
chmod +x env/bin/reslrb
what=${{1:-doctor}}
[ $# = 0 ] || shift
case $what in
    doctor) exec env/bin/reslrb doctor --full "$@" ;;
    gradients) exec env/bin/python -m pytest tests/core/tracer "$@" ;;
    bench) exec env/bin/python -m benchmarks "$@" ;;
    *) echo 'Name "doctor", "gradients" or "bench".' >&2; exit 2 ;;
esac
"""


def build(python: str, out: Path) -> Path:
    path = out / f"reslrb-gpu-kit-py{python}.tar.xz"
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        kit = Path(temporary)
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *_PROJECT]
        for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")[:-1]:
            (kit / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, kit / name)
        wheels.install("dev", "linux-x64", python, kit / "packages", _PACKAGES)
        _prune(kit / "packages")
        (kit / "run").write_text(_RUN.format(python=python))
        (kit / "run").chmod(0o755)
        with tarfile.open(path, "w:xz", preset=3) as archive:
            archive.add(kit, "reslrb-gpu-kit")
    return path


def _prune(packages: Path) -> None:
    unused = [path for pattern in _UNUSED for path in packages.glob(pattern)]
    unused += [p for p in packages.glob("imagecodecs/*.so") if p.name.split(".")[0] not in _CODECS]
    for path in unused:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    for modules, folder in (("imagecodecs", "imagecodecs.libs"), ("PIL", "pillow.libs")):
        libraries = list((packages / folder).iterdir())
        needed = with_dependencies((packages / modules).glob("*.so"), libraries)
        for path in set(libraries) - set(needed):
            path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.11", help="the version that the machine has")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    options = parser.parse_args()
    path = build(options.python, options.out)
    print(f"{path}: {path.stat().st_size / 2**20:.1f} MiB")
    if path.stat().st_size >= MOST_BYTES:
        sys.exit(f"The kit must stay under {MOST_BYTES // 2**20} MiB. Leave more out.")


if __name__ == "__main__":
    main()
