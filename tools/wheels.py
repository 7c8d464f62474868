"""The locked wheels for another platform or Python: `wheels.py LOCK TARGET PYTHON FOLDER NAMES`."""

import re
import subprocess
import sys
from collections.abc import Collection
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
_GLIBCS = ("manylinux_2_28", "manylinux_2_27", "manylinux2014")
WHEEL_TAGS = {
    "linux-x64": [f"{glibc}_x86_64" for glibc in _GLIBCS],
    "linux-arm64": [f"{glibc}_aarch64" for glibc in _GLIBCS],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_13_0_arm64"],
}
_SYSTEMS = {"linux": "linux", "windows": "win32", "macos": "darwin"}


def download(target: str, python: str, names: Collection[str]) -> list[Path]:
    folder = ROOT / "build/wheels" / f"{target}-py{python}"
    pins, requirements = _pins("dev", target, python, names), folder / "requirements.txt"
    if not requirements.exists() or requirements.read_text() != pins:
        for stale in folder.glob("*.whl"):
            stale.unlink()
    _pip(["download", f"--dest={folder}"], pins, target, python, folder)
    return sorted(folder.glob("*.whl"))


def install(lock: str, target: str, python: str, folder: Path, names: Collection[str]) -> None:
    """Without names, all of the lock."""
    command = ["install", "--no-compile", "--upgrade", f"--target={folder}"]
    _pip(command, _pins(lock, target, python, names), target, python, folder)


def _pins(lock: str, target: str, python: str, names: Collection[str]) -> str:
    """pip would judge the lock's markers by this machine, so they are judged here."""
    there = {
        "sys_platform": _SYSTEMS[target.partition("-")[0]],
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    pins = []
    for entry in re.split(r"\n(?=\S)", (ROOT / f"requirements/{lock}.lock").read_text()):
        line, _, hashes = entry.partition("\\")
        pin = Requirement(line)
        if (not names or pin.name in names) and (not pin.marker or pin.marker.evaluate(there)):
            pins.append(f"{pin.name}{pin.specifier} \\{hashes}")
    return "\n".join(pins)


def _pip(command: list[str], pins: str, target: str, python: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (requirements := folder / "requirements.txt").write_text(pins)
    options = ["--quiet", "--no-deps", "--require-hashes", "--only-binary=:all:"]
    # pip would hold each wheel's Requires-Python against the Python that runs it, too.
    options += ["--ignore-requires-python", "--disable-pip-version-check"]
    options += [f"--python-version={python}", *(f"--platform={t}" for t in WHEEL_TAGS[target])]
    pip = [sys.executable, "-m", "pip", *command, *options, "--requirement", str(requirements)]
    if subprocess.run(pip).returncode:
        sys.exit(f"There are no wheels to be had for {target} and Python {python}.")


if __name__ == "__main__":
    install(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]), sys.argv[5:])
