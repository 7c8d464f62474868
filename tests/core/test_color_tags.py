"""Colour tags without an ICC profile, against the conversions of another library."""

import struct

import numpy as np
import pytest
from coloraide.everything import ColorAll
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from drawings import CASES
from pictures import save
from reslrb_core import ReslrbError
from reslrb_core.image.reading import read_picture

COLOR = (150, 130, 110)
PIXELS = np.full((16, 16, 3), COLOR, np.uint8)
SPACES = {"display-p3": (12, 13), "rec2100-pq": (9, 16), "rec2020-linear": (9, 8), "srgb": (1, 13)}


def corner(path):
    return read_picture(path, path.name, 16)[0, 0]


def light(space, color=COLOR):
    return np.maximum(ColorAll(space, np.divide(color, 255)).convert("srgb-linear").coords(), 0)


def stored(path):
    return Image.open(path).getpixel((0, 0))


def png(folder, **chunks):
    info = PngInfo()
    for name, content in chunks.items():
        info.add(name.encode(), content)
    return save(folder / "a.png", PIXELS, pnginfo=info)


def avif(folder, primaries, curve):
    content = save(folder / "a.avif", PIXELS, quality=100, subsampling="4:4:4").read_bytes()
    head, _, rest = content.partition(b"colrnclx")
    tags = b"colrnclx" + struct.pack(">HH", primaries, curve)
    (folder / "a.avif").write_bytes(head + tags + rest[4:])
    return folder / "a.avif"


@pytest.mark.parametrize("space", SPACES)
def test_the_code_points_of_png_and_avif(tmp_path, space):
    tagged = png(tmp_path, cICP=bytes([*SPACES[space], 0, 1]), gAMA=struct.pack(">I", 100_000))
    assert corner(tagged) == pytest.approx(light(space), rel=1e-3)
    lossy = avif(tmp_path, *SPACES[space])
    assert corner(lossy) == pytest.approx(light(space, stored(lossy)), rel=1e-3)


@pytest.mark.parametrize(
    ("name", "space", "color"),
    [("p3nclx.heic", "display-p3", (199, 100, 59)), ("pq.heic", "rec2100-pq", (201, 100, 60))],
)
def test_the_tags_of_heic(name, space, color):
    assert corner(CASES / name) == pytest.approx(light(space, color), rel=0.02, abs=1e-3)


def test_hlg_puts_white_and_grey_where_the_standard_does(tmp_path):
    """By ITU-R BT.2408, signals of 75% and 38% are 203 and 26 cd/m2."""
    (info := PngInfo()).add(b"cICP", bytes([9, 18, 0, 1]))
    path = save(tmp_path / "a.png", np.array([[49151, 24903]], np.uint16), pnginfo=info)
    assert read_picture(path, "", 2)[0, :, 1] == pytest.approx((1, 26 / 203), rel=0.02)


def test_the_gamma_and_the_primaries_of_a_png(tmp_path):
    assert corner(CASES / "gama1.png") == pytest.approx([128 / 255] * 3)
    prophoto = struct.pack(">8I", 34570, 35850, 73470, 26530, 15960, 84040, 3660, 10)
    tagged = png(tmp_path, gAMA=struct.pack(">I", 55556), cHRM=prophoto)
    assert corner(tagged) == pytest.approx(light("prophoto-rgb"), rel=2e-3)
    overruled = png(tmp_path, gAMA=struct.pack(">I", 100_000), sRGB=b"\0")
    assert corner(overruled) == pytest.approx(light("srgb"), rel=1e-4)


def test_a_cameras_mark_for_adobe_rgb(tmp_path):
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    path = save(tmp_path / "a.jpg", PIXELS, exif=exif, quality=100)
    assert corner(path) == pytest.approx(light("a98-rgb", stored(path)), rel=2e-3)


def test_an_unknown_colour_space_is_named(tmp_path):
    with pytest.raises(ReslrbError, match="primaries 10, transfer 9"):
        corner(png(tmp_path, cICP=bytes([10, 9, 0, 1])))
