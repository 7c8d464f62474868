"""Design a caustic for a picture, or for each in a folder, bake it, and save a .blend for each.

With the extension installed:

    blender -b --python-exit-code 1 --python design_in_blender.py -- PICTURES OUT_FOLDER [QUALITY]
"""

import sys
from pathlib import Path

import bpy


def design(picture, blend, quality):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.reslrb.add_setup()
    settings = bpy.context.scene.reslrb
    settings.target = bpy.data.images.load(str(picture))
    settings.quality = quality.upper()
    settings.polish = 0  # The piece is only rendered, so the picture can be sharper.
    bpy.ops.reslrb.optimize()
    bpy.ops.reslrb.bake()
    settings.target.pack()
    bpy.ops.wm.save_as_mainfile(filepath=str(blend), compress=True)


def main(pictures, out, quality="standard"):
    """Goes on past a bad picture, and skips one that has its .blend already."""
    pictures, out = Path(pictures).resolve(), Path(out).resolve()
    out.mkdir(parents=True, exist_ok=True)
    failures = []
    for picture in sorted(pictures.iterdir()) if pictures.is_dir() else [pictures]:
        blend = out / f"{picture.name}.blend"
        if picture.suffix.lower() in bpy.path.extensions_image and not blend.exists():
            try:
                design(picture, blend, quality)
            except RuntimeError as error:
                failures.append(f"{picture.name}: {str(error).strip()}")
    return failures


if __name__ == "__main__":
    if failures := main(*sys.argv[sys.argv.index("--") + 1 :]):
        sys.exit("\n".join(failures))
