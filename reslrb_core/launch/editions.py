"""The extension's zips: one for each platform and for each Python that Blender runs."""

import platform
import sys

BLENDERS = {"3.11": "4.2-5.0", "3.13": "5.1-up"}
"""By Python: the releases from blender.org that run it. A Linux distribution's may run another."""


def zip_name(version: str, target: str, python: str) -> str:
    blenders = f"-blender{BLENDERS[python]}" if python in BLENDERS else ""
    return f"reslrb-{version}-{target}{blenders}-py{python}.zip"


def this_platform() -> str:
    system = {"win32": "windows", "darwin": "macos"}.get(sys.platform, sys.platform)
    return f"{system}-{'x64' if platform.machine().lower() in ('x86_64', 'amd64') else 'arm64'}"
