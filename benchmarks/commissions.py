"""Scenes as artists model them, and the ready-made setups, through the built extension.

It prints the figures of docs/gallery.md, and renders its pictures again. Name scenes to run fewer.
QUALITY and PICTURE choose what is designed.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from PIL import Image

from .judging import shot_refereed
from .learnt import ROOT, in_blender, install

OUT = ROOT / "out/commissions"
VESSELS = ("tumbler", "framed_tumbler", "vase", "beaker")
SETUPS = ("WINDOW", "PENDANT", "MIRROR", "TUMBLER", "POOL", "WHISKY", "BOTTLE")
PICTURES = {
    **dict.fromkeys((*VESSELS, "pendant", "ring", "pool", "pool_box", "window"), "heart"),
    **dict.fromkeys(("whisky", "green_bottle", "trophy"), "word"),
    "flacon": "text",
    "paperweight": "astronaut",
    **dict.fromkeys(SETUPS, "heart"),
}
RELIEFS_MM = {"pool": 100, "pool_box": 100}
FIGURES = ("likeness", "contrast", "stray", "width_mm", "color")


def design(home, name, picture, folder):
    folder.mkdir(parents=True, exist_ok=True)
    asked = name, picture, os.environ.get("QUALITY", "standard").upper(), folder
    found = in_blender(home, "commissioning.design", *asked, str(RELIEFS_MM.get(name, 0)))
    (folder / "found.json").write_text(json.dumps(found, indent=1))
    report = json.loads((folder / "report.json").read_text())
    # The referee knows no sky, which is all that lights `window`.
    figures = shot_refereed(folder, picture) if (folder / "after.npz").exists() else {}
    row = [figures.get(each, "") for each in FIGURES]
    row += [report["verdict"], round(report["relief_mm"], 2), found["open edges"]]
    print("", f"`{name}`", f"`{picture.name}`", *row, "", sep=" | ")


def render(home, folder):
    in_blender(home, "commissioning.render", folder)
    shown = ROOT / f"docs/images/gallery/{folder.name}.jpg"
    Image.open(folder / "render.png").convert("RGB").save(shown, quality=88)


def main(names):
    if unknown := set(names) - set(PICTURES):
        sys.exit(f"There is no {unknown.pop()}. Choose from: {', '.join(PICTURES)}")
    heads = "scene", "picture", *FIGURES, "verdict", "relief_mm", "open edges"
    print("", *heads, "\n" + "|---" * len(heads) + "|", sep=" | ")
    with tempfile.TemporaryDirectory() as temporary:
        install(home := Path(temporary))
        for name in names or PICTURES:
            picture = ROOT / f"examples/pictures/{os.environ.get('PICTURE', PICTURES[name])}.png"
            folder = OUT / f"{'setup' if name in SETUPS else 'commission'}-{name.lower()}"
            design(home, name, picture, folder)
            render(home, folder)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    main(sys.argv[1:])
