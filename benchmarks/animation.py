"""Pictures that move, through the built extension. Name parts to run fewer.

"film" renders the reveal that "reveal" has left in out/animation, and draws the README's animation.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from .judging import REFEREE, shot_refereed
from .learnt import ROOT, in_blender, install

OUT = ROOT / "out/animation"
HEART, WORD = (ROOT / f"examples/pictures/{name}.png" for name in ("heart", "word"))
MORPH_FRAMES = 12


def reveal(home):
    OUT.mkdir(parents=True, exist_ok=True)
    found = in_blender(home, "filming.reveal", WORD, OUT)
    (first, *later), megabytes = found["seconds"], found["megabytes"]
    print(
        f"The first frame takes {first:.1f} CPU seconds, and a later one {np.mean(later):.1f}, "
        f"or {np.mean(later) / first:.2f} of that (limit 0.33)"
    )
    print(f"The worker after 5 frames and at the end: {megabytes[4]:.0f}, {megabytes[-1]:.0f} MB")
    bare, shaped = ((OUT / f"{name}.blend").stat().st_size / 1e6 for name in ("bare", "scene"))
    print(f"The reliefs add {shaped - bare:.0f} MB to the file (limit 50)")
    print("The edge moves by {:.1f} mm without the fit, and {:.1f} with it".format(*found["swell"]))
    print(f"At a strength of 0 the vertices are the artist's own: {found['is own at first']}")
    for frame in found["full"]:
        seen = shot_refereed(OUT, WORD, f"-{frame}")
        print(
            f"Frame {frame}: likeness {seen['likeness']} (least 0.9), stray {seen['stray']} (0.3)"
        )


def film(home):
    in_blender(home, "filming.render", OUT)
    first, *others = (Image.open(each).convert("RGB") for each in sorted(OUT.glob("render-*.png")))
    shown = ROOT / "docs/images/reveal.webp"
    first.save(shown, save_all=True, append_images=others, duration=1000 // 10, loop=0, quality=70)


def morph(home):
    sys.path.append(str(REFEREE))
    import shot

    in_blender(home, "filming.morph", HEART, WORD, home, str(MORPH_FRAMES))
    scenes = (shot.Scene(home / f"after-{n}.npz") for n in range(1, MORPH_FRAMES + 1))
    rays = int(os.environ.get("RAYS", 3072))
    lights = np.array(
        [shot.light_around(e, e.data["frame"], rays) @ shot.LUMINANCE for e in scenes]
    )
    # In blocks of 4 x 4 pixels, so that the referee's noise does not pass for a steady change.
    lights = lights.reshape(MORPH_FRAMES, -1, 4, lights.shape[2] // 4, 4).mean(axis=(2, 4))
    changes = np.abs(np.diff(lights, axis=0)).sum(axis=(1, 2))
    print("Each frame's change over the mean (limit 2):", *np.round(changes / changes.mean(), 2))


PARTS = {"reveal": reveal, "film": film, "morph": morph}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"Choose from: {', '.join(PARTS)}")
    with tempfile.TemporaryDirectory() as temporary:
        install(Path(temporary))
        for part in sys.argv[1:] or PARTS:
            PARTS[part](Path(temporary))
