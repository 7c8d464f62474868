"""Design the slabs of docs/benchmarks.md from the command line, and have the referee score them.

Name cases to run fewer. The first case also draws the README's picture.
"""

import json
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from .figures import ROOT
from .judging import REFEREE, refereed, rig_text

PICTURES = ROOT / "examples/pictures"
RESULT = ROOT / "docs/images/result.png"


@dataclass
class Case:
    picture: str
    floors: dict
    """The least score in dB, by the polish that the referee applies."""
    flags: str = ""
    rig: str = "window"
    changes: dict = field(default_factory=dict)
    """To the rig's tables."""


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
    "torch": Case("camera", {0.2: 27}, "--setup torch", "torch"),
    "mirror": Case("text", {0.2: 22}, "--setup mirror", "mirror"),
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


def design(case, folder):
    command = [sys.executable, "-m", "reslrb_core.cli", "design", PICTURES / f"{case.picture}.png"]
    subprocess.run(
        [*command, "--out", folder, *case.flags.split()], capture_output=True, check=True
    )


def judge(name, case, folder):
    report = json.loads((folder / "report.json").read_text())
    rig = tomllib.loads((REFEREE / f"rigs/{case.rig}.toml").read_text())
    rig = {key: table | case.changes.get(key, {}) for key, table in rig.items()}
    (folder / "rig.toml").write_text(rig_text(rig))
    files = folder / "shape.stl", folder / "rig.toml", PICTURES / f"{case.picture}.png"
    for polish, floor in case.floors.items():
        is_shown = name == "camera" and polish == report["polish_mm"]
        found = refereed(*files, polish, *(["--picture", RESULT] if is_shown else []))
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
    if unknown := set(sys.argv[1:]) - set(CASES):
        sys.exit(f"There is no case {unknown.pop()}. Choose from: {', '.join(CASES)}")
    for case_name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as temporary:
            design(CASES[case_name], Path(temporary, "job"))
            judge(case_name, CASES[case_name], Path(temporary, "job"))
