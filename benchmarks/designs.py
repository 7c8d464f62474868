"""Design the slabs of docs/benchmarks.md from the command line, and have the referee score them.

Name cases to run fewer. The case "default" also draws the README's picture. With KEEP, designs
stay in that folder, and a finished one is used again. QUALITY is that of the real cases.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from .figures import ROOT
from .judging import REFEREE, refereed, rig_of, rig_text

PICTURES = ROOT / "examples/pictures"
RESULT = ROOT / "docs/images/result.png"


@dataclass
class Case:
    """For a parallel beam unless it names a setup, in a mask and without dispersion."""

    picture: str
    floors: dict
    """The least score in dB, by the polish that the referee applies."""
    flags: str = ""
    rig: str = "window"
    changes: dict = field(default_factory=dict)
    """To the rig's tables."""


@dataclass
class RealCase:
    """With the command's own defaults, and judged as it would be made."""

    picture: str
    floors: dict
    """By rig: the least score in dB, or None. The rig "own" has the job's light and frame."""
    flags: str = ""
    judged: str = "--abbe 57 --unmasked"
    aspect: float | None = None
    """To which the picture is cropped."""


STAR = ROOT / "tests/cases/workshop/star.svg"
REAL_CASES = {
    "default": RealCase("camera", {"sun": 24.5}),
    "round": RealCase("heart", {"own": None}, "--outline round"),
    "star": RealCase("heart", {"own": None}, f"--outline {shlex.quote(str(STAR))}"),
    "upright": RealCase("astronaut", {"own": None}, aspect=2 / 3),
    "real-torch": RealCase(
        "camera", {"torch": 27, "torch-aside": 22}, "--setup torch --abbe 0", "--size 128"
    ),
    "floor": RealCase("word", {"own": None}, "--floor --incidence 38"),
}
IDEAL = "--setup window --abbe 0 --mask"
SMALL_FRAME = {"top_left": [25, 25, 160], "right": [-50, 0, 0], "down": [0, -50, 0]}
CASES = {
    "camera": Case("camera", {0.1: 30, 0.2: 28.5, 0.4: 23.5}),
    "text": Case("text", {0.1: 25, 0.2: 24, 0.4: 20}),
    "astronaut": Case("astronaut", {0.2: 24.3}),
    "brick": Case("brick", {0.2: 35}),
    "coins": Case("coins", {0.2: 28.9}),
    "heart": Case("heart", {0.2: 26.9}),
    "horse": Case("horse", {0.2: 27}),
    "rocket": Case("rocket", {0.2: 35}),
    "squares": Case("squares", {0.2: 19}),
    "stars": Case("stars", {0.2: 31}),
    "text-on-near-black": Case("text-on-near-black", {0.2: 22.6}),
    "draft": Case("camera", {0.2: 27}, "--quality draft"),
    "milled": Case("camera", {0.2: 28}, "--preset milled-acrylic"),
    "sun": Case("camera", {0.2: 24.5}, "--setup sun", "sun"),
    "torch": Case("camera", {0.2: 27}, "--setup torch --max-relief 100", "torch"),
    "mirror": Case("text", {0.2: 22}, "--setup mirror --sun-angle 0", "mirror"),
    "rendered-camera": Case("camera", {0: 31}, "--polish 0"),
    "rendered-text": Case("text", {0: 30}, "--polish 0"),
    "rendered-small": Case(
        "horse", {0: 30}, "--polish 0 --size 50 --throw 150", changes={"frame": SMALL_FRAME}
    ),
    "rendered-dense": Case(
        "astronaut", {0: 31}, "--polish 0 --ior 1.7", changes={"material": {"ior": 1.7}}
    ),
    "rendered-final": Case("camera", {0: 34}, "--polish 0 --quality final"),
}


def design(picture, flags, folder):
    command = [sys.executable, "-m", "reslrb_core.cli", "design", picture, "--out", folder]
    if not (folder / "report.json").exists():
        subprocess.run([*command, *shlex.split(flags)], capture_output=True, check=True)


def judge_real(name, case, folder):
    source = Image.open(PICTURES / f"{case.picture}.png")
    width = round(source.height * case.aspect) if case.aspect else source.width
    left, picture = (source.width - width) // 2, folder.with_suffix(".png")
    source.crop((left, 0, left + width, source.height)).save(picture)
    design(picture, f"{case.flags} --quality {os.environ.get('QUALITY', 'standard')}", folder)
    report = json.loads((folder / "report.json").read_text())
    if "own" in case.floors:
        (folder / "own.toml").write_text(rig_text(rig_of(folder, width / source.height)))
    print(
        f"{name}: predicted {report['score_db']} dB, in a frame of "
        f"{np.linalg.norm(report['frames'][0]['right']):.1f} mm, with {report['relief_mm']:.1f} mm "
        f"of relief and a tightest hollow of {report['tightest_hollow_mm']} mm"
    )
    for number, (rig, floor) in enumerate(case.floors.items()):
        path = (folder if rig == "own" else REFEREE / "rigs") / f"{rig}.toml"
        asked = folder / "shape.stl", path, picture, 0.2, "--dark-edges", *case.judged.split()
        found = refereed(
            *asked, "--picture", RESULT if name == "default" else folder / f"{rig}.png"
        )
        print(
            f"{name}, {rig}: {found['psnr']} dB (floor {floor}), correlation {found['correlation']}"
        )
        if not number and (accuracy := report["accuracy_um"]):
            loss = found["psnr"] - refereed(*asked, "--waviness", accuracy)["psnr"]
            print(f"{name}: a waviness of {accuracy} microns costs {loss:.2f} dB (2 to 4)")


def judge(name, case, folder):
    flags = case.flags if "mirror" in case.flags else f"{IDEAL} {case.flags}"
    design(PICTURES / f"{case.picture}.png", flags, folder)
    report = json.loads((folder / "report.json").read_text())
    rig = tomllib.loads((REFEREE / f"rigs/{case.rig}.toml").read_text())
    rig = {key: table | case.changes.get(key, {}) for key, table in rig.items()}
    (folder / "rig.toml").write_text(rig_text(rig))
    files = folder / "shape.stl", folder / "rig.toml", PICTURES / f"{case.picture}.png"
    for polish, floor in case.floors.items():
        found = refereed(*files, polish, *["--dark-edges"] * bool(polish))
        print(
            f"{name}, polish {polish}: {found['psnr']} dB (floor {floor}), "
            f"efficiency {found['efficiency']}, closed {found['solid']}, "
            f"{found['triangles']:,} triangles"
        )
    print(
        f"{name}: predicted {report['score_db']} dB, {report['peak_memory_mb']:.0f} MB, "
        f"tightest hollow {report['tightest_hollow_mm']} mm"
    )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    cases = REAL_CASES | CASES
    if unknown := set(sys.argv[1:]) - set(cases):
        sys.exit(f"There is no case {unknown.pop()}. Choose from: {', '.join(cases)}")
    for case_name in sys.argv[1:] or cases:
        with tempfile.TemporaryDirectory() as temporary:
            (parent := Path(os.environ.get("KEEP", temporary))).mkdir(parents=True, exist_ok=True)
            judging = judge_real if case_name in REAL_CASES else judge
            judging(case_name, cases[case_name], parent / case_name)
