"""What the referee makes of exported files and of a mirror in the sun. Name rows to run fewer.

Designs are kept in out/bench-workshop, and a finished one is used again.
"""

import os
import sys
from dataclasses import replace

import numpy as np
import trimesh

import reslrb_core
from reslrb_core.geometry.mesh import moved
from reslrb_core.geometry.relief import Relief
from reslrb_core.storage.fitted import read_fitted
from tests.support.open_cascade import StepSolid

from .figures import ROOT
from .judging import REFEREE, refereed

OUT, PICTURES = ROOT / "out/bench-workshop", ROOT / "examples/pictures"
RIGS = REFEREE / "rigs"
QUALITY = os.environ.get("QUALITY", "standard")
IDEAL = {"setup": "window", "abbe": 0, "mask": True}
TAG = """<svg xmlns="http://www.w3.org/2000/svg" width="80mm" height="80mm" viewBox="0 0 80 80">
<rect width="80" height="80" rx="16"/><circle cx="40" cy="10" r="4" fill="white"/></svg>"""


def designed(name, picture, **settings):
    if not (OUT / name).exists():
        reslrb_core.design_caustic(PICTURES / picture, OUT / name, quality=QUALITY, **settings)
    reslrb_core.run_job(OUT / name)
    return OUT / name


def score_db(mesh, rig_text, picture):
    (rig := mesh.with_name("rig.toml")).write_text(rig_text)
    return refereed(mesh, rig, PICTURES / picture, 0.2, "--dark-edges")["psnr"]


def window(width):
    text = (RIGS / "window.toml").read_text().replace("100", str(width))
    return text.replace("[50, 50,", f"[{width / 2}, {width / 2},")


def exported(folder, kind, **options):
    return reslrb_core.export_design(folder, kind, overwrite=True, **options)[0]


def meshed_again(solid, folder):
    """OpenCascade's own points of the face, within our outline.

    Its mesher takes hours to get as fine as light needs.
    """
    (shape,), (face,) = read_fitted(folder / "fitted.npz"), solid.surfaces("BSpline")
    (relief,) = shape.reliefs
    v, u = (np.linspace(0, 1, count) for count in relief.heights.shape)
    points = np.array([[face.Value(x, y).Coord() for x in u] for y in v])
    points = moved(points, np.linalg.inv(relief.to_world))
    assert np.abs(points - relief.points())[..., :2].max() < 1e-3
    heights = points[..., 2]
    if isinstance(shape, Relief):
        mesh = replace(shape, heights=heights).solid()
    else:
        mesh = shape.with_heights(0, heights).solid()
    trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(folder / "again.stl")
    return folder / "again.stl"


def step(name, picture, width=100, **settings):
    folder = designed(name, picture, size=width, **IDEAL, **settings)
    stl, path = exported(folder, "stl").path, exported(folder, "step").path
    solid, mesh = StepSolid(path), trimesh.load_mesh(stl)
    scores = (score_db(each, window(width), picture) for each in (stl, meshed_again(solid, folder)))
    return (
        f"STL of {len(mesh.faces):,} triangles, {next(scores)} dB. "
        f"STEP of {path.stat().st_size / 1e6:.1f} MB, {next(scores)} dB, "
        f"valid: {solid.is_valid()}, volume {solid.volume() / mesh.volume - 1:+.2%}"
    )


def hole():
    (OUT / "tag.svg").write_text(TAG)
    return step("hole", "heart.png", 80, outline=OUT / "tag.svg")


def limit():
    folder = designed("camera", "camera.png", **IDEAL)
    small = exported(folder, "stl", max_triangles=60_000)
    whole, left = (
        score_db(x, window(100), "camera.png") for x in (folder / "shape.stl", small.path)
    )
    return f"60,000 triangles cost {whole - left:.2f} dB, and the export says {small.cost_db:.2f}"


def mirror():
    rig = (
        (RIGS / "mirror.toml")
        .read_text()
        .replace("[material]", "angular_diameter = 0.53\n[material]")
    )
    for_sun, for_parallel = (
        score_db(
            designed(name, "squares.png", setup="mirror", sun_angle=angle) / "shape.stl",
            rig,
            "squares.png",
        )
        for name, angle in (("mirror-sun", 0.53), ("mirror", 0))
    )
    return f"under the sun, {for_sun} dB if designed for it, and {for_parallel} dB if not"


ROWS = {
    "round": lambda: step("round", "heart.png", 70, outline="round"),
    "camera": lambda: step("camera", "camera.png"),
    "text": lambda: step("text", "text.png"),
    "hole": hole,
    "limit": limit,
    "mirror": mirror,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(ROWS):
        sys.exit(f"There is no row {unknown.pop()}. Choose from: {', '.join(ROWS)}")
    OUT.mkdir(parents=True, exist_ok=True)
    for row in sys.argv[1:] or ROWS:
        print(f"{row}: {ROWS[row]()}", flush=True)
