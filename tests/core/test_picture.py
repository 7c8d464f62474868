import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pictures import letter_f, save
from reslrb_core import ReslrbError
from reslrb_core.image.color import luminance, to_linear, to_srgb
from reslrb_core.image.files import resized
from reslrb_core.image.reading import read_picture
from reslrb_core.image.score import score_db
from reslrb_core.storage import files

MID_GREY = 0.2158605  # sRGB 128


def read(path, longest=64):
    return luminance(read_picture(path, "mine", longest))[..., 0]


@given(st.floats(0, 1))
def test_srgb_there_and_back(value):
    assert to_srgb(to_linear(np.array(value))) == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(
    ("pixel", "kind", "light"),
    [
        (128, np.uint8, MID_GREY),
        (128 * 257, np.uint16, MID_GREY),
        ((0, 255, 0), np.uint8, 0.7152),
        ((255, 255, 255, 51), np.uint8, 0.2),
    ],
)
def test_pixels_become_linear_luminance(tmp_path, pixel, kind, light):
    path = save(tmp_path / "p.png", np.array([[pixel] * 3] * 2, kind))
    assert read(path, 3) == pytest.approx(np.full((2, 3), light), abs=1e-5)


def test_a_turned_phone_picture_comes_out_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = save(tmp_path / "p.jpg", np.rot90(letter_f()), exif=exif, quality=100)
    assert to_srgb(read(turned)) == pytest.approx(letter_f() / 255, abs=0.02)


@pytest.mark.parametrize(("is_srgb", "light"), [(True, MID_GREY), (False, 128 / 255)])
def test_pixels_from_blender(tmp_path, is_srgb, light):
    rgba = np.array([[[128 / 255] * 3 + [0.5]]])
    files.write(tmp_path / "p.npz", files.pack_arrays({"rgba": rgba, "is_srgb": np.array(is_srgb)}))
    assert read(tmp_path / "p.npz")[0, 0] == pytest.approx(light / 2, abs=1e-5)


@given(st.sampled_from(["PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP"]), st.floats(0, 0.8))
def test_a_file_cut_short_is_refused(tmp_path_factory, kind, share):
    stream = io.BytesIO()
    noise = np.random.default_rng(0).integers(256, size=(48, 48), dtype=np.uint8)
    save(stream, noise, format=kind)
    path = tmp_path_factory.mktemp("cut") / "p"
    path.write_bytes(stream.getvalue()[: int(share * stream.tell())])
    with pytest.raises(ReslrbError, match='"mine"'):
        read(path)


def test_a_fault_after_the_decoding_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(ValueError, match="NaN"):
        read_picture(save(tmp_path / "f.png", letter_f()), "mine", longest=np.nan)


def test_resizing_averages_light():
    assert resized(np.array([[0, 1, 0.5, 0.5]]), 2, 1).tolist() == [[0.5, 0.5]]


def test_the_score_ignores_exposure_and_is_psnr_in_srgb():
    picture = np.array([[0.0, 1.0]])
    assert score_db(7 * np.ones((1, 2)), picture) == pytest.approx(
        -10 * np.log10((0.735357**2 + 0.264643**2) / 2), abs=1e-4
    )
