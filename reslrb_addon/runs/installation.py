"""Whether Blender has installed wheels that a worker can use. Blender itself does not say."""

import sys
import tomllib
from importlib import metadata
from pathlib import Path

from ...reslrb_core.errors import ReslrbError
from ...reslrb_core.launch.editions import BLENDERS, this_platform, zip_name

_ROOT = Path(__file__).parents[2]
_PYTHON = "{}.{}".format(*sys.version_info)
_TITLES = {"mitsuba": "Mitsuba", "drjit": "Dr.Jit"}


def check_installation() -> None:
    manifest = tomllib.loads((_ROOT / "blender_manifest.toml").read_text("utf-8"))
    right_zip = zip_name(manifest["version"], this_platform(), _PYTHON)
    wheels = (Path(wheel).name.split("-")[:3] for wheel in manifest.get("wheels", ()))
    for name, version, tag in (each for each in wheels if each[0] in _TITLES):
        if (python := f"{tag[2]}.{tag[3:]}") != _PYTHON:
            build = f'Build "{right_zip}" with "make extension PYTHON_VERSION={_PYTHON}"'
            raise ReslrbError(
                f"This zip is for Python {python}, and this Blender runs Python {_PYTHON}. "
                + (f'Install "{right_zip}"' if _PYTHON in BLENDERS else f"{build}, and install it")
                + " in its place."
            )
        found = next((each.version for each in metadata.distributions(name=name)), None)
        if found is None:
            raise ReslrbError(f'Blender has no {_TITLES[name]}. Install "{right_zip}" again.')
        if found.split(".")[:2] != version.split(".")[:2] or _numbers(found) < _numbers(version):
            raise ReslrbError(
                f"ResLRB needs {_TITLES[name]} {version}, but {_bringer(name, found)} has brought "
                f'{found}, and Blender keeps only one. Remove it, and install "{right_zip}" again.'
            )


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".") if part.isdigit()]


def _bringer(name: str, version: str) -> str:
    """Extensions lie in a folder for each repository, and share the newest wheel of each name."""
    repositories = _ROOT.parents[1]
    for wheel in repositories.glob(f"*/*/**/{name}-{version}-*.whl"):
        return f'the extension "{wheel.relative_to(repositories).parts[1]}"'
    return "another add-on or Python package"
