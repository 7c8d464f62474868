"""Drawings, phone pictures and text, as the light that they ask for."""

from pathlib import Path

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

from pictures import correlation, letter_f, save
from reslrb_core import ReslrbError
from reslrb_core.image.reading import aspect_of, read_picture
from reslrb_core.setups.pictures import picture_or_text
from reslrb_core.storage.lettering import Lettering

CASES = Path(__file__).parents[1] / "cases"
DEJAVU = Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf")


def light(path, longest=64, **options):
    return read_picture(path, path.name, longest, **options)[..., 0]


def svg(folder, body, head='viewBox="0 0 8 8"'):
    (folder / "a.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg" {head}>{body}</svg>')
    return folder / "a.svg"


@pytest.mark.parametrize("ending", ["heic", "avif", "pdf"])
def test_each_format_gives_the_light_of_the_png(ending):
    wanted, found = light(CASES / "f.png", 256), light(CASES / f"f.{ending}", 256)
    assert np.abs(found - wanted).mean() < 0.005


@pytest.mark.parametrize(
    "head", ['viewBox="5 7 8 8" width="3cm" height="9cm"', 'viewBox="5,7,8,8"']
)
def test_an_svg_is_its_view_box_and_transparent_is_no_light(tmp_path, head):
    body = '<path d="M7 8h5v1h-4v1h2v1h-2v3h-1z" fill="#fff"/><circle r="3" fill="#fff"/>'
    assert light(svg(tmp_path, body, head)) == pytest.approx(1.0 * (letter_f() > 128), abs=1e-3)


def test_an_svg_is_drawn_as_finely_as_it_is_needed(tmp_path):
    body = '<rect x="1" width="0.004" height="1" fill="#fff"/>'
    path = svg(tmp_path, body, 'width="4mm" height="1mm" viewBox="0 0 4 1"')
    assert aspect_of(path, "") == 4 and light(path, 1000)[9, 249:252] == pytest.approx((0, 1, 0))


def test_an_svg_keeps_its_text_although_its_font_is_not_installed(tmp_path):
    body = '<text y="6" font-size="6" font-family="No Such Font" fill="#fff">F</text>'
    assert light(svg(tmp_path, body)).max() > 0.9


def test_the_bare_paper_of_a_pdf_is_transparent(tmp_path):
    figure = Figure((2, 1))
    figure.add_artist(Rectangle((0, 0.5), 0.25, 0.5, color="black", linewidth=0))
    figure.savefig(tmp_path / "a.pdf", transparent=True)
    with pytest.raises(ReslrbError, match="--invert"):
        light(tmp_path / "a.pdf")
    wanted = np.pad(np.ones((16, 16)), ((0, 16), (0, 48)))
    assert light(tmp_path / "a.pdf", invert=True) == pytest.approx(wanted, abs=0.01)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("", "draws nothing"),
        ("<script>document.write(1)</script>", "draws nothing"),
        ('<image href="f.png" width="8" height="8"/>', "links to another file"),
        ('<filter id="a"><feImage href="f.png"/></filter>', "links to another file"),
        ('<g id="a"><use href="#a"/></g>', "nested more than 100"),
        ("<g/>" * 100_001, "more than 100000 elements"),
        ("<g>", "damaged"),
    ],
    ids=lambda text: text[:20],
)
def test_an_svg_that_is_of_no_use_is_named(tmp_path, body, message):
    save(tmp_path / "f.png", letter_f())
    with pytest.raises(ReslrbError, match=f'"a.svg".*{message}'):
        light(svg(tmp_path, body))


def test_an_svg_reads_no_other_file_through_an_entity(tmp_path):
    (tmp_path / "other.txt").write_text('<rect width="8" height="8" fill="#fff"/>')
    path = svg(tmp_path, "&other;")
    entity = f'<!DOCTYPE svg [<!ENTITY other SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    path.write_text(entity + path.read_text())
    with pytest.raises(ReslrbError, match="damaged"):
        light(path)


@pytest.mark.parametrize("ending", ["heic", "avif", "pdf"])
def test_a_file_that_is_cut_short_is_named(tmp_path, ending):
    content = (CASES / f"f.{ending}").read_bytes()
    (path := tmp_path / f"f.{ending}").write_bytes(content[: len(content) // 2])
    with pytest.raises(ReslrbError, match=f'"f.{ending}" is (damaged|not a picture)'):
        light(path)


def test_an_encrypted_pdf_is_named(tmp_path):
    key = b"<" + b"ab" * 32 + b">"
    lock = b"/Encrypt <</Filter /Standard /V 1 /R 2 /P -4 /O %b /U %b>>" % (key, key)
    Image.fromarray(letter_f()).save(path := tmp_path / "a.pdf")
    path.write_bytes(path.read_bytes().replace(b"/Root", lock + b" /Root"))
    with pytest.raises(ReslrbError, match=r'"a\.pdf" is encrypted'):
        light(path)


def test_only_a_dark_logo_that_is_not_inverted_gets_the_hint(tmp_path):
    def hints(pixels, invert=False):
        found = []
        light(save(tmp_path / "a.png", pixels.astype(np.uint8)), invert=invert, warn=found.append)
        return ["--invert" in each for each in found]

    is_ink = letter_f()[..., None] > 128
    on_white, navy = np.where(is_ink, (9, 9, 9), 255), np.where(is_ink, (10, 20, 70, 255), 0)
    assert hints(on_white) == hints(navy) == [True]
    assert not hints(on_white, invert=True) + hints(letter_f()) + hints(is_ink * np.full(4, 255))
    assert not hints(np.where(is_ink, (245, 245, 245), 255))


def painted(folder, text, font=None):
    given = picture_or_text(None, text, font)
    (folder / given.picture.file).write_bytes(given.content)
    found = light(folder / given.picture.file, 256)
    assert found.shape[1] / len(found) == pytest.approx(given.aspect(), rel=0.03)
    assert given.picture.short_name() == text
    return found


def test_text_is_painted_as_it_is_typed(tmp_path):
    """A stem on the left and a foot: no mirror image or turn of an L has both."""
    ell = painted(tmp_path, "L") > 0.5
    ell = ell[ell.any(axis=1)][:, ell.any(axis=0)]
    assert ell[:, 5].all() and ell[-5].all() and not ell[0, -1]
    rows = painted(tmp_path, '<b>AC/DC</b>\r\n"A" & B').any(axis=1)
    assert np.count_nonzero(np.diff(rows)) == 4
    assert np.array_equal(painted(tmp_path, "Zo\u00eb"), painted(tmp_path, "Zoe\u0308"))
    assert correlation(painted(tmp_path, "i"), painted(tmp_path, "i", DEJAVU)) < 0.95


def test_letters_that_the_font_lacks_are_named(tmp_path):
    with pytest.raises(ReslrbError, match=r"lacks: ♥ \(U\+2665\)\. .*--font"):
        painted(tmp_path, "Anna ♥ Ben")
    assert painted(tmp_path, "Anna ♥ Ben", DEJAVU).max() > 0.9


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((None, " \n", None), "text is empty"),
        ((None, "a" * 2001, None), "the limit is 2,000"),
        ((None, "a", CASES / "f.png"), r"f\.png.* font that cannot be read"),
        ((CASES / "f.png", "a", None), "either a picture"),
        ((None, None, None), "either a picture"),
        ((CASES / "f.png", None, DEJAVU), "--font is only for --text"),
    ],
)
def test_text_that_cannot_be_painted(given, message):
    with pytest.raises(ReslrbError, match=message):
        picture_or_text(*given)


@given(st.text(min_size=1).filter(str.strip), st.binary())
def test_any_text_survives_its_file(tmp_path_factory, text, font):
    path = tmp_path_factory.getbasetemp() / "lettering.npz"
    path.write_bytes(Lettering(text, font).pack())
    assert Lettering.read(path) == Lettering(text, font)
