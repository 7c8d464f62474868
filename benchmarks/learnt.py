"""Learnt materials against Cycles, through the built extension.

It prints the figures of docs/benchmarks.md, and draws docs/images/learnt-wall.jpg again.
Name "balls" or "wall" to run only that part.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import reslrb_core

ROOT = Path(__file__).parents[1]
BLENDER = ROOT / ".venv-blender/bin/python"
OUT = ROOT / "out/learnt-wall"
RECIPES = {
    "Coated paint": "coated_paint",
    "Brushed metal": "brushed_metal",
    "Squares of metal in a cloudy paint": "inlay",
    "Velvet": "velvet",
    "Paint with a bump map": "bumpy_paint",
    "A coated photograph": "coated_photograph",
}


def in_blender(home, function, *arguments):
    """Calls a function of tests/addon/in_blender, in a Blender whose profile is `home`."""
    answer = home / "answer.json"
    command = [BLENDER, ROOT / "tests/addon/in_blender", answer, function, *arguments]
    environment = os.environ | {"BLENDER_USER_RESOURCES": str(home), "PYTHONPATH": ""}
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return json.loads(answer.read_text())


def install(home):
    ask = [BLENDER, "-c", "import sysconfig; print(sysconfig.get_python_version())"]
    version = subprocess.check_output(ask, text=True).strip()
    build = [sys.executable, ROOT / "tools/build_extension.py", "--python", version, "--out", home]
    subprocess.run(build, stdout=subprocess.DEVNULL, check=True)
    in_blender(home, "installing.install", *home.glob("*.zip"))


def balls(home):
    reslrb_core.register()
    sys.path.append(str(ROOT / "tests/support"))
    from balls import by_mitsuba, mean_flip

    print("| Material | FLIP | Seconds |\n|---|---|---|")
    for name, recipe in RECIPES.items():
        (home / recipe).mkdir()
        ball = in_blender(home, "learning.ball", recipe, "STANDARD", home / recipe)
        error = mean_flip(ball["cycles"], by_mitsuba(home / recipe / "job"))
        print(f"| {name} | {error:.3f} | {ball['seconds']:.0f} |")


def wall(home):
    scores = in_blender(home, "learning.wall_example", OUT)
    print(*(f"With the wall {name}: {db:.1f} dB" for name, db in scores.items()), sep="\n")
    renders = [Image.open(OUT / f"{name}.png").convert("RGB") for name in scores]
    Image.fromarray(np.hstack(renders)).save(ROOT / "docs/images/learnt-wall.jpg", quality=90)


PARTS = {"balls": balls, "wall": wall}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"Choose from: {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as folder:
        install(Path(folder))
        for part in sys.argv[1:] or PARTS:
            PARTS[part](Path(folder))
