"""Pack what a Linux machine with only a Python and a GPU needs for the checks and benchmarks."""

import argparse
import lzma
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tools import wheels
from tools.binaries import keep_modules, stripped

ROOT = Path(__file__).parents[1]
MOST_BYTES = 52 * 2**20

_PROJECT = (
    *("reslrb_core", "benchmarks", "examples", "tests/core/tracer", "tests/support"),
    *("tests/conftest.py", "pyproject.toml", "blender_manifest.toml", "LICENSE"),
)
_PACKAGES = (
    *("mitsuba", "drjit", "numpy", "shapely", "tqdm", "trimesh"),
    *("pillow", "imagecodecs", "tifffile", "pi-heif", "openexr"),
    *("pytest", "iniconfig", "packaging", "pluggy", "pygments", "hypothesis", "sortedcontainers"),
)
_UNUSED = (
    *("bin", "*/include", "numpy/**/tests", "shapely/tests", "**/*.pyi"),
    *("mitsuba/*_spectral*", "mitsuba/*_polarized*"),
)
_PILLOW = ("_imaging", "_imagingft", "_imagingmath")
_CODECS = ("_png", "_cms", "_rgbe", "_imcd", "_shared", "_shared_cython")
_XZ = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 2}]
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
        with lzma.open(path, "wb", filters=_XZ) as xz, tarfile.open(None, "w", xz) as archive:
            archive.add(kit, "reslrb-gpu-kit")
    return path


def _prune(packages: Path) -> None:
    for path in [path for pattern in _UNUSED for path in packages.glob(pattern)]:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    keep_modules(packages.glob("imagecodecs/*.so"), _CODECS, packages.glob("imagecodecs.libs/*"))
    keep_modules(packages.glob("PIL/*.so"), _PILLOW, packages.glob("pillow.libs/*"))
    for path in packages.rglob("*.so*"):
        path.write_bytes(stripped(path.read_bytes()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.11", help="the version that the machine has")
    parser.add_argument("--out", type=Path, default=ROOT / "dist")
    options = parser.parse_args()
    path = build(options.python, options.out)
    print(f"{path}: {path.stat().st_size / 2**20:.1f} MiB")
    if path.stat().st_size > MOST_BYTES:
        sys.exit(f"The kit may have at most {MOST_BYTES // 2**20} MiB. Leave more out.")


if __name__ == "__main__":
    main()
