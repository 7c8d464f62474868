"""An SVG picture never loses a part in silence."""

import base64
import re

import pytest

from drawings import CASES, svg
from reslrb_core import ReslrbError
from reslrb_core.image.reading import read_picture

SQUARE = '<rect width="100" height="100" {}/>'
WHITE = SQUARE.format('fill="#fff"')
BLUR = '<filter id="f" filterUnits="userSpaceOnUse"><feGaussianBlur stdDeviation="1"/></filter>'


def read(path, longest=32):
    warnings = []
    return read_picture(path, str(path), longest, warn=warnings.append), " ".join(warnings)


def test_figmas_colours():
    assert read(CASES / "figma-p3.svg")[0][8, 24] == pytest.approx([0.694] * 3, abs=0.002)


@pytest.mark.parametrize(
    "body",
    [
        SQUARE.format('style="fill:oklch(0.7937 0 0)"'),
        SQUARE.format('fill="rgb(188 188 188 / 100%)"'),
        SQUARE.format('fill="var(--fill-0, #BCBCBC)"'),
        "<style>rect{fill:color(srgb-linear .5 .5 .5)}</style>" + SQUARE.format(""),
        '<linearGradient id="g"><stop style="stop-color:lab(76.07 0 0)"/></linearGradient>'
        + SQUARE.format('fill="url(#g)"'),
    ],
)
def test_half_of_white_in_the_colours_of_newer_css(tmp_path, body):
    light, warnings = read(svg(tmp_path, body))
    assert light == pytest.approx(0.5, abs=0.005) and not warnings


def test_an_embedded_bitmap_of_a_wrong_type_and_a_compressed_file():
    assert read(CASES / "embed-PNG-img_png.svg")[0].max() == pytest.approx(1)
    light = read_picture(CASES / "z.svgz", "z.svgz", 8, invert=True)
    assert light.shape == (6, 8, 3) and light.mean() == pytest.approx(0.5)


def test_letters_are_drawn_or_named():
    try:
        light = read(CASES / "text-cjk.svg", 80)[0]
    except ReslrbError as error:
        assert "光 (U+5149)" in str(error)
    else:  # A font has them. Boxes would all be alike.
        assert light[20:, :16].sum() != pytest.approx(light[20:, 16:32].sum(), rel=0.02)


@pytest.mark.parametrize(
    ("name", "message"), [("flowroot.svg", "flowed text"), ("embed-cut.svg", "image.* cut short")]
)
def test_a_part_that_would_vanish_is_named(name, message):
    with pytest.raises(ReslrbError, match=f"{name}.*{message}"):
        read(CASES / name)


def embedded(kind, content):
    return f'<image href="data:image/{kind};base64,{base64.b64encode(content).decode()}"/>'


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('<text y="50">\U0010fffd</text>', r"U\+10FFFD"),
        ("<foreignObject><p>Anna</p></foreignObject>", "text in HTML"),
        ('<meshgradient id="m"/>' + SQUARE.format('fill="url(#m)"'), "meshgradient"),
        ("<style>svg{--a:red}</style>" + SQUARE.format('fill="var(--a, blue)"'), r"fill.*var\(--a"),
        (embedded("bmp", b"BM" + bytes(60)), "no PNG, JPEG"),
        (embedded("png", b"<svg></svg>"), "no PNG, JPEG"),
        (BLUR + SQUARE.format('filter="url(#f)"') * 201, "too many filters"),
    ],
    ids=lambda text: text[:20],
)
def test_other_parts_that_cannot_be_drawn(tmp_path, body, message):
    with pytest.raises(ReslrbError, match=message):
        read(svg(tmp_path, WHITE + body))


def test_what_is_hidden_or_empty_is_no_reason_to_refuse(tmp_path):
    hidden = '<g style="display:none"><flowRoot>Anna</flowRoot></g><flowRoot/><rect width="0"/>'
    light, warnings = read(svg(tmp_path, WHITE + hidden))
    assert light == pytest.approx(1) and not warnings


def test_any_other_complaint_of_the_renderer_is_a_warning_without_the_folder(tmp_path):
    warnings = read(svg(tmp_path, "<style>@media screen{rect{fill:red}}</style>" + WHITE))[1]
    assert '"outline.svg"' in warnings and "@media" in warnings and tmp_path.name not in warnings


def test_many_blurs_are_drawn_with_fewer_pixels_and_say_so():
    light, warnings = read(CASES / "blur200.svg", 1000)
    assert light.max() > 0.5 and re.search(r"drawn only 4\d\d pixels across", warnings)


def test_a_stroke_that_does_not_scale_is_named(tmp_path):
    line = '<path d="M0 0H99" stroke="red" vector-effect="non-scaling-stroke"/>'
    assert "strokes that do not scale" in read(svg(tmp_path, WHITE + line))[1]
