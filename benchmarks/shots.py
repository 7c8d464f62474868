"""The bake, dispersion, a drawn logo and the resolution. Name parts to run fewer."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from reslrb_core.image.color import to_bytes
from reslrb_core.image.reading import read_picture

from .judging import REFEREE, refereed
from .learnt import ROOT, in_blender, install

CAMERA = ROOT / "examples/pictures/camera.png"
FINE_TEXT = ROOT / "benchmarks/pictures/fine-text.png"
LOGO = """<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" fill="white">
<circle cx="50" cy="40" r="28" fill="none" stroke="white" stroke-width="3"/>
<path d="M30 52 44 26 52 42 58 34 70 52z"/>
<text x="50" y="90" font-size="17" font-weight="bold" text-anchor="middle">ALPINE</text></svg>"""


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
    design(CAMERA, home / "draft", "--quality draft --setup window --mask --abbe 0")
    for motion in ("TURN", "RELIEF"):
        seconds = in_blender(home, "baking.reveal", home / "draft/fitted.npz", motion)
        print(f"A reveal by {motion}: {seconds:.2f} CPU seconds a frame")


def dispersion(home):
    for abbe in (57, 0):
        report = design(
            CAMERA,
            folder := home / str(abbe),
            f"--quality draft --setup window --mask --abbe {abbe}",
        )
        rig = REFEREE / "rigs/window.toml"
        found = refereed(folder / "shape.stl", rig, CAMERA, 0.2, "--abbe", 57)
        print(
            f"Designed with --abbe {abbe}: {report['score_db']} dB predicted, and "
            f"{found['psnr']} dB by the referee with --abbe 57"
        )


def logo(home):
    (drawing := home / "logo.svg").write_text(LOGO)
    design(drawing, folder := home / "job", "--quality draft --setup window --mask --abbe 0")
    Image.fromarray(to_bytes(read_picture(drawing, "logo", 256))).save(home / "logo.png")
    found = refereed(folder / "shape.stl", REFEREE / "rigs/window.toml", home / "logo.png", 0.2)
    print(f"A draft of a logo in SVG: a correlation of {found['correlation']}")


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


PARTS = {"bake": bake, "dispersion": dispersion, "logo": logo, "resolution": resolution}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"Choose from: {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as temporary:
            PARTS[part](Path(temporary))
