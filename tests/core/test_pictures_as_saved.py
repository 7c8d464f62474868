"""Pictures in every format, depth and colour space that people bring."""

import io
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import imagecodecs
import mitsuba as mi
import numpy as np
import png
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from pictures import letter_f, save, tricolor_f
from reslrb_core import ReslrbError
from reslrb_core.image.color import to_linear, to_srgb
from reslrb_core.image.reading import read_picture

PUBLIC = Path(__file__).parents[3] / "shared/pictures"
public = pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public test pictures are absent")

LOGO = np.where(letter_f()[:, :48] > 128, 255, 0).astype(np.uint8)
COLORS = tricolor_f()[:, :48]
LIGHT = to_linear(COLORS / 255).astype(np.float32)


def read(path, longest=64, invert=False):
    return read_picture(path, "mine", longest, invert)


def turned(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def by_mitsuba(path, values, kind, channels=()):
    layout = (mi.Bitmap.PixelFormat.MultiChannel, channels) if channels else ()
    # On Windows, Mitsuba opens no path with letters beyond ASCII.
    stream = mi.MemoryStream()
    bitmap = mi.Bitmap(np.ascontiguousarray(values), *layout)
    bitmap.write(stream, getattr(mi.Bitmap.FileFormat, kind))
    path.write_bytes(stream.raw_buffer())


LOGOS = {
    "turned JPEG": lambda p: save(p, np.rot90(LOGO), format="JPEG", exif=turned(6), quality=95),
    "turned PNG": lambda p: save(p, LOGO.T, format="PNG", exif=turned(5)),
    "turned TIFF": lambda p: tifffile.imwrite(p, LOGO[::-1], extratags=[(274, "H", 1, 4)]),
    "turned palette TIFF": lambda p: (
        Image.fromarray(np.rot90(LOGO)).convert("P").save(p, "TIFF", exif=turned(6))
    ),
    "16-bit TIFF": lambda p: tifffile.imwrite(p, LOGO.astype(np.uint16) * 257, compression="lzw"),
    "32-bit TIFF": lambda p: tifffile.imwrite(p, LOGO.astype(np.uint32) * 0x01010101),
    "12-bit TIFF": lambda p: tifffile.imwrite(
        p, (LOGO > 0).astype(np.uint16) * 4095, bitspersample=12
    ),
    "fax": lambda p: save(p, LOGO > 0, format="TIFF", compression="group4"),
    "white-is-zero TIFF": lambda p: tifffile.imwrite(p, LOGO == 0, photometric="miniswhite"),
    "CMYK JPEG": lambda p: Image.fromarray(LOGO).convert("CMYK").save(p, "JPEG", quality=95),
    "CMYK TIFF": lambda p: Image.fromarray(LOGO).convert("CMYK").save(p, "TIFF"),
    "on transparency": lambda p: save(p, np.dstack([LOGO | 255] * 3 + [LOGO]), format="PNG"),
    "WebP": lambda p: save(p, LOGO, format="WEBP", lossless=True),
    "GIF": lambda p: save(
        p, np.where(LOGO, 255, 99).astype(np.uint8), format="GIF", transparency=99
    ),
    "1-bit BMP": lambda p: save(p, LOGO > 0, format="BMP"),
    "grey OpenEXR": lambda p: by_mitsuba(p, (LOGO / 255).astype(np.float16), "OpenEXR"),
}
COLORED = {
    "float TIFF": lambda p: tifffile.imwrite(
        p, LIGHT, photometric="rgb", compression="zlib", predictor=True
    ),
    "planar TIFF": lambda p: tifffile.imwrite(
        p, COLORS.transpose(2, 0, 1), photometric="rgb", planarconfig="separate"
    ),
    "OpenEXR": lambda p: by_mitsuba(p, LIGHT, "OpenEXR"),
    "layered OpenEXR": lambda p: by_mitsuba(
        p,
        np.dstack([1 - LIGHT, LIGHT]),
        "OpenEXR",
        [f"View.{n}.{c}" for n in ("AO", "Combined") for c in "RGB"],
    ),
    "Radiance": lambda p: by_mitsuba(p, LIGHT, "RGBE"),
    "sRGB profile": lambda p: save(
        p,
        COLORS,
        format="PNG",
        icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
    ),
}


@pytest.mark.parametrize("name", LOGOS)
def test_a_logo_is_the_same_however_it_was_saved(tmp_path, name):
    LOGOS[name](tmp_path / "logo.png")
    assert read(tmp_path / "logo.png") == pytest.approx(np.dstack([LOGO / 255] * 3), abs=0.03)


@pytest.mark.parametrize("name", COLORED)
def test_colours_are_the_same_however_they_were_saved(tmp_path, name):
    COLORED[name](tmp_path / "colours.png")
    assert read(tmp_path / "colours.png") == pytest.approx(LIGHT, abs=0.008)


def test_profiles_are_obeyed(tmp_path):
    pixel, adobe = np.array([[[200, 120, 90]]], np.uint8), imagecodecs.cms_profile("adobergb")
    to_srgb_primaries = np.array([(1.3984, -0.3984, 0), (0, 1, 0), (0, -0.0429, 1.0429)])
    expected = to_srgb_primaries @ (pixel.ravel() / 255) ** 2.1992
    assert read(save(tmp_path / "a.png", pixel, icc_profile=adobe), 1).ravel() == pytest.approx(
        expected, abs=2e-3
    )
    grey = save(
        tmp_path / "g.png", pixel[..., 0], icc_profile=imagecodecs.cms_profile("gray", gamma=1.0)
    )
    assert read(grey, 1).ravel() == pytest.approx([200 / 255] * 3, abs=2e-3)
    with pytest.raises(ReslrbError, match="damaged colour profile"):
        read(save(tmp_path / "d.png", pixel, icc_profile=adobe[:150]))


def test_a_dark_logo_is_inverted_and_transparency_stays_dark(tmp_path):
    on_white = save(tmp_path / "a.png", 255 - LOGO)
    on_nothing = save(tmp_path / "b.png", np.dstack([0 * LOGO, LOGO]))
    with pytest.raises(ReslrbError, match="--invert"):
        read(on_nothing)
    for path in (on_white, on_nothing):
        assert read(path, invert=True)[..., 0] == pytest.approx(LOGO / 255, abs=1e-5)


def test_strips_join_up_and_nothing_is_stretched(tmp_path):
    large = save(tmp_path / "a.png", np.kron(LOGO, np.ones((30, 30), np.uint8)))
    assert read(large)[..., 0] == pytest.approx(LOGO / 255, abs=1e-5)


def test_too_many_pixels_are_refused_unread(tmp_path):
    content = bytearray(save(tmp_path / "a.png", LOGO).read_bytes())
    content[16:24] = struct.pack(">II", 20_000, 20_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(ReslrbError, match=r'"mine" has 20,000 x 20,000 pixels'):
        read(tmp_path / "a.png")


@given(
    st.sampled_from(sorted(LOGOS | COLORED)),
    st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), min_size=1, max_size=4),
)
def test_a_damaged_picture_gives_light_or_our_error(tmp_path_factory, name, damages):
    path = tmp_path_factory.mktemp("damaged") / "p"
    (LOGOS | COLORED)[name](path)
    content = bytearray(path.read_bytes())
    for place, value in damages:
        content[int(place**3 * len(content))] = value
    path.write_bytes(content)
    try:
        assert np.isfinite(read(path)).all()
    except ReslrbError as error:
        assert '"mine"' in str(error)


@public
def test_the_png_suite_against_another_decoder():
    paths = sorted(PUBLIC.glob("pngsuite/*.png"))
    assert len(paths) > 100
    for path in paths:
        reader = png.Reader(io.BytesIO(path.read_bytes()))
        reader.preamble()
        reader.sbit = None  # only a hint at where the numbers came from
        width, height, rows, facts = reader.asDirect()
        values = np.reshape(list(rows), (height, width, -1)) / (2 ** facts["bitdepth"] - 1)
        colors, alpha = (values[..., :-1], values[..., -1:]) if facts["alpha"] else (values, 1)
        gamma = facts.get("gamma", 1 / 2.2)
        light = to_linear(colors) if abs(gamma - 1 / 2.2) < 0.005 else colors ** (1 / gamma)
        error = read(path, max(width, height)) - light * alpha
        assert np.abs(error).max() < 1e-5, path.name


@public
def test_the_eight_orientations_come_out_the_same_way_up():
    first, *others = (to_srgb(read(path, 30)) for path in sorted(PUBLIC.glob("exif/*.jpg")))
    assert first.shape == (20, 30, 3) and len(others) == 7
    assert all(np.abs(each - first).mean() < 0.005 for each in others)


def test_openexr_is_written_and_read_on_a_machine_with_one_core(tmp_path):
    script = """import sys, pathlib, drjit, numpy
from reslrb_core.image import files, reading
drjit.set_thread_count(1)
path = pathlib.Path(sys.argv[1])
files.write_exr(path, numpy.full((600, 600, 3), 0.5))
print(reading.read_picture(path, "mine", 600).shape[:2])"""
    command = [sys.executable, "-c", script, tmp_path / "light.exr"]
    assert subprocess.check_output(command, text=True, timeout=120).strip() == "(600, 600)"


def test_the_proportions_of_an_openexr_file_are_found_without_starting_drjit(tmp_path):
    script = """import sys, pathlib, numpy
from reslrb_core.image import files, reading
files.write_exr(path := pathlib.Path(sys.argv[1]), numpy.full((40, 60, 3), 0.5))
print(reading.aspect_of(path, "mine"), "drjit" in sys.modules)"""
    command = [sys.executable, "-c", script, tmp_path / "light.exr"]
    assert subprocess.check_output(command, text=True).split() == ["1.5", "False"]


@public
def test_the_openexr_files():
    plain, tiled, parts, window = (
        read(PUBLIC / f"exr/{name}.exr")
        for name in ("ferris", "ferris-tiled", "ferris-multipart", "window")
    )
    assert plain[..., 0].mean() > 2 * plain[..., 2].mean()
    assert tiled == pytest.approx(plain, abs=1e-3) and parts.shape == plain.shape
    assert window.max() > 0
    with pytest.raises(ReslrbError, match="deep OpenEXR"):
        read(PUBLIC / "exr/deep_plane.exr")
