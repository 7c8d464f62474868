"""Having Blender measure a material, which only Cycles can shade."""

import subprocess
from pathlib import Path

from ..errors import ReslrbError
from ..storage import files
from ..storage.folder import JobFolder

_MARK = "ResLRB refuses: "
# Names come as arguments, and are never part of the code.
_SCRIPT = f"""
import sys, bpy
material, directory, quality = sys.argv[-3:]
try:
    if not hasattr(bpy.context.scene, "reslrb"):
        raise RuntimeError("Blender has no ResLRB. Install the extension in it, and enable it.")
    bpy.context.scene.reslrb.quality = quality.upper()
    bpy.ops.reslrb.measure_material(material=material[1:], directory=directory)
except RuntimeError as error:
    print("\\n{_MARK}" + " ".join(str(error).removeprefix("Error: ").split()), flush=True)
"""


def measure(blend: Path, material: str, out: Path, quality: str, blender: str) -> None:
    """Leaves a learn job in `out`."""
    with files.reading(blend):
        pass
    # The colon keeps an empty name, or one that starts with a dash, from being misread.
    arguments = ["--", f":{material}", str(out.absolute()), quality]
    command = [blender, "--background", str(blend.absolute()), "--python-expr", _SCRIPT, *arguments]
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    except OSError as error:
        raise ReslrbError(
            f'Cannot start "{blender}": {error.strerror}. Name Blender\'s program with --blender.'
        ) from None
    if _MARK in done.stdout:
        raise ReslrbError(done.stdout.partition(_MARK)[2].splitlines()[0])
    if done.returncode or not JobFolder(out).job_file.exists():
        raise ReslrbError(
            f'Blender could not measure "{blend}". Check that it opens in "{blender}".'
        )
