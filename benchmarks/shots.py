"""The benchmarks of the bake, of dispersion and of the resolution. Name parts to run fewer."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from .judging import REFEREE, refereed
from .learnt import ROOT, in_blender, install

CAMERA = ROOT / "examples/pictures/camera.png"
FINE_TEXT = ROOT / "benchmarks/pictures/fine-text.png"


def design(picture, folder, flags):
    """The report, with the CPU seconds."""
    started = os.times()
    command = [sys.executable, "-m", "reslrb_core.cli", "design", picture, "--out", folder]
    subprocess.run([*command, *flags.split()], capture_output=True, check=False)
    seconds = sum(os.times()[:4]) - sum(started[:4])
    return json.loads((folder / "report.json").read_text()) | {"cpu_seconds": seconds}


def bake(home):
    install(home)
    ball, lamp = (in_blender(home, f"baking.{name}") for name in ("ball", "large_lamp"))
    change = np.abs(np.divide(ball["after"], ball["before"]) - 1).max(axis=1)
    print("The table, its gloss, the box and a later lamp change by", *map("{:.1%}".format, change))
    print(f"A large lamp, baked over unbaked: {sum(lamp['baked']) / sum(lamp['unbaked']):.3f}")
    design(CAMERA, home / "draft", "--quality draft")
    for motion in ("TURN", "RELIEF"):
        seconds = in_blender(home, "baking.reveal", home / "draft/fitted.npz", motion)
        print(f"A reveal by {motion}: {seconds:.2f} CPU seconds a frame")


def dispersion(home):
    report = design(CAMERA, home, "--quality draft --abbe 57")
    found = refereed(home / "shape.stl", REFEREE / "rigs/window.toml", CAMERA, 0.2, "--abbe", 57)
    print(f"With --abbe 57: {report['score_db']} dB predicted, {found['psnr']} dB by the referee")


def resolution(home):
    for pixels in (256, 768):
        flags = f"--size 1000 --throw 3000 --polish 0 --resolution {pixels}"
        report = design(FINE_TEXT, folder := home / str(pixels), flags)
        rig = REFEREE / "rigs/metre.toml"
        found = refereed(folder / "shape.stl", rig, FINE_TEXT, 0, "--size", 768)
        print(
            f"At {pixels} pixels: a correlation of {found['correlation']} at 768, "
            f"{report['cpu_seconds']:.0f} CPU seconds, {report['peak_memory_mb']:.0f} MB"
        )


PARTS = {"bake": bake, "dispersion": dispersion, "resolution": resolution}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"Choose from: {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as temporary:
            PARTS[part](Path(temporary))
