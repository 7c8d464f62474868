"""Scenes as artists model them, and the ready-made setups, through the built extension.

It prints the figures of docs/gallery.md, and renders its pictures again. Name scenes to run fewer.
QUALITY and PICTURES choose what is designed. The first picture is the one that is rendered.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from reslrb_core.image.color import luminance, to_bytes, to_srgb
from reslrb_core.image.reading import read_picture

from .evaluated import light_in_frame
from .learnt import ROOT, in_blender, install

OUT = ROOT / "out/commissions"
VESSELS = ("tumbler", "framed_tumbler", "vase", "beaker")
COMMISSIONS = (*VESSELS, "flacon", "pendant", "ring", "pool", "pool_box", "window")
SETUPS = ("WINDOW", "PENDANT", "MIRROR", "TUMBLER", "POOL")


def judge(folder, picture_file):
    """The correlation in sRGB, and how many times brighter the light is where the picture is."""
    job, report = (json.loads((folder / f"{n}.json").read_text()) for n in ("job", "report"))
    key = next(light for light in job["lights"] if light["kind"] in ("sun", "lamp"))
    picture = luminance(read_picture(picture_file, picture_file.name, 256))[..., 0]
    surfaces = dict(np.load(folder / "surfaces.npz"))
    light = light_in_frame(surfaces, key, report["frames"][0], picture.shape)
    light *= picture.sum() / light.sum()
    Image.fromarray(to_bytes(light)).save(folder / "ptracer.png")
    correlation = np.corrcoef(to_srgb(light).ravel(), to_srgb(picture).ravel())[0, 1]
    return correlation, light[picture > 0.5].mean() / light[picture < 0.05].mean()


def design(home, name, picture_file, quality):
    folder = OUT / f"{stem_of(name)}-{picture_file.stem}"
    folder.mkdir(parents=True, exist_ok=True)
    found = in_blender(home, "commissioning.design", name, picture_file, quality, folder)
    (folder / "found.json").write_text(json.dumps(found, indent=1))
    report = json.loads((folder / "report.json").read_text())
    correlation, ratio = judge(folder, picture_file)
    print(
        f"| `{name}` | `{picture_file.name}` | {correlation:.3f} | {report['correlation']:.3f} "
        f"| {report['verdict']} | {ratio:.1f} | {found['moved']:.2f} | {found['open edges']} "
        f"| {found['megabytes']:.1f} | {report['seconds']:.0f} |"
    )
    return folder


def render(home, name, folder):
    in_blender(home, "commissioning.render", folder)
    shown = ROOT / f"docs/images/gallery/{stem_of(name)}.jpg"
    Image.open(folder / "render.png").convert("RGB").save(shown, quality=88)


def stem_of(name):
    return f"{'setup' if name in SETUPS else 'commission'}-{name.lower()}"


def main(names):
    if unknown := set(names) - {*COMMISSIONS, *SETUPS}:
        sys.exit(f"There is no {unknown.pop()}. Choose from: {', '.join(COMMISSIONS + SETUPS)}")
    pictures = os.environ.get("PICTURES", "heart text").split()
    quality = os.environ.get("QUALITY", "standard").upper()
    print("| Scene | Picture | Correlation | Predicted | Verdict | Bright over dark ", end="")
    print("| Moved, mm | Open edges | MB | Seconds |\n" + "|---" * 10 + "|")
    with tempfile.TemporaryDirectory() as temporary:
        install(home := Path(temporary))
        for name in names or COMMISSIONS + SETUPS:
            files = (ROOT / f"examples/pictures/{each}.png" for each in pictures)
            folders = [design(home, name, each, quality) for each in files]
            render(home, name, folders[0])


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    main(sys.argv[1:])
