"""Design the rows of docs/gallery.md, score them and write their pictures.

Name rows to run fewer.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from examples.gallery import room
from examples.gallery.rows import ROWS
from reslrb_core.storage.fitted import read_fitted
from reslrb_core.storage.folder import JobFolder

from . import ptracer
from .figures import ROOT
from .judging import refereed, rig_text

PICTURES = ROOT / "docs/images/gallery"
BY_PTRACER = ("color", "slide", "two-lenses")
BY_OUR_TRACER = ("curved-wall", "three-lamps", "camera", "two-lights")
# The judges can polish only one face of a slab, so these are designed to be rendered.
RENDERED = (*BY_PTRACER, "dome", "both-faces")


def rig_of(job, placement):
    (light,), right = job.lights, np.array(placement.right)
    down, material = -np.array(placement.up) * np.linalg.norm(right), job.objects[0].materials[0]
    if light.kind == "sun":
        source = {"kind": "parallel", "direction": light.direction, "angular_diameter": light.angle}
    else:
        source = {"kind": "point", "position": light.position, "radius": light.radius}
    is_glass = material.kind == "glass"
    return {
        "light": source,
        "material": {"kind": "glass", "ior": material.ior} if is_glass else {"kind": "mirror"},
        "frame": {"top_left": placement.centre - (right + down) / 2, "right": right, "down": down},
    }


def by_referee(job, folder):
    for target in job.targets:
        (folder / "rig.toml").write_text(rig_text(rig_of(job, target.view.placement)))
        files = [folder / name for name in ("shape.stl", "rig.toml", target.picture.file)]
        found = refereed(*files, job.polish)
        yield "referee: {psnr} dB, {correlation}, efficiency {efficiency}, closed {solid}".format(
            **found
        )


def floor_error(folder):
    (coloring,) = read_fitted(folder / "fitted.npz")
    truth = Image.fromarray(room.albedo()).resize(coloring.rgb.shape[1::-1], Image.Resampling.BOX)
    return (
        f"albedo within {np.mean((coloring.rgb - np.array(truth)[..., None]) ** 2) ** 0.5:.3f} RMS"
    )


def run(name, folder, quality):
    report = ROWS[name]().design(folder, quality=quality, polish=0 if name in RENDERED else 0.2)
    job = JobFolder(folder).read_job()
    print(f"{name}: {report}, {report.verdict}, in {report.seconds:.0f} s")
    if name == "floor":
        print(" ", floor_error(folder))
    elif name in BY_PTRACER:
        print(" ", ptracer.judge(job, folder))
    elif name not in BY_OUR_TRACER:
        print(" ", "; ".join(by_referee(job, folder)))
    files = [folder / each for each in ("caustic.png", "caustic-2.png", "color.png")]
    files = filter(Path.exists, files)
    row = np.hstack([Image.open(path).convert("RGB").resize((256, 256)) for path in files])
    Image.fromarray(row).save(PICTURES / f"{name}.jpg", quality=90)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    if unknown := set(sys.argv[1:]) - set(ROWS):
        sys.exit(f"There is no row {unknown.pop()}. Choose from: {', '.join(ROWS)}")
    PICTURES.mkdir(exist_ok=True)
    for row_name in sys.argv[1:] or ROWS:
        with tempfile.TemporaryDirectory() as temporary:
            run(row_name, Path(temporary, "job"), os.environ.get("QUALITY", "draft"))
