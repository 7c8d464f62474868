"""SVG outlines as Inkscape, Illustrator, Figma and CAD programs write them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from drawings import region, svg, warnings_of
from reslrb_core import ReslrbError
from reslrb_core.geometry.polygons import circle_through

BOX = 'x="10" y="10" width="60" height="40"'
PLATE, PAGE = f"<rect {BOX}/>", 'width="100" height="100"'
DOT, DOT_AREA = 'cx="30" cy="30" r="10"', 100 * np.pi
CUT = 'fill="none" stroke="red" stroke-width="0.1"'
SQUARES = "M10 10h60v40h-60z M20 20h10v10h-10z"
SHOWN = {
    "Inkscape: a hidden layer": (
        f'{PLATE}<g style="display:none"><circle {DOT} fill="#fff"/><text>Note</text></g>',
        2400,
    ),
    "Inkscape: a scrap beside the page": (f'{PLATE}<circle cx="-50" r="9"/>', 2400),
    "Inkscape: an empty flowed text": (f"{PLATE}<flowRoot><flowPara/></flowRoot>", 2400),
    "Inkscape: a clone": (f'<g id="a">{PLATE}</g><use xlink:href="#a" x="20"/>', 3200),
    "Inkscape: cut lines, the hole first": (
        f"<circle {DOT} {CUT}/><rect {BOX} {CUT}/>",
        2400 - DOT_AREA,
    ),
    "Illustrator: classes": (
        "<style>.st0{fill:#231F20;}.st1{display:none;}.st2{fill:none;}</style>"
        f'<rect class="st2" {PAGE}/><rect class="st0" {BOX}/><circle class="st1" {DOT}/>',
        2400,
    ),
    "Illustrator: a clip by reference": (
        f'<defs><circle id="a" {DOT}/></defs><clipPath id="b"><use xlink:href="#a"/></clipPath>'
        f'<style>.st0{{clip-path:url(#b);}}</style><g class="st0">{PLATE}</g>',
        DOT_AREA,
    ),
    "Illustrator: white with a black stroke": (
        f'<g fill="#fff" stroke="#000"><rect {BOX}/><circle {DOT}/></g>',
        2400 - DOT_AREA,
    ),
    "Illustrator: its private data": (
        '<switch><foreignObject requiredExtensions="http://ns.adobe.com/AdobeIllustrator/10.0/" '
        f'width="1" height="1">data</foreignObject><g>{PLATE}</g></switch>',
        2400,
    ),
    "Illustrator: an outlined stroke over a fill": (
        f'<rect {BOX} fill="#ccc"/><path d="M9 9h62v42h-62z M11 11v38h58v-38z"/>',
        62 * 42,
    ),
    "Figma: a frame, a shadow and an inside stroke": (
        '<g clip-path="url(#c)"><rect width="100" height="100" fill="white"/><g filter="url(#f)">'
        f'<rect {BOX} fill="#D9D9D9" style="fill:color(display-p3 0.85 0.85 0.85)"/>'
        '<rect x="10.5" y="10.5" width="59" height="39" fill="none" stroke="black"/></g></g>'
        f'<defs><clipPath id="c"><rect {PAGE}/></clipPath>'
        '<filter id="f"><feOffset dy="4"/><feGaussianBlur stdDeviation="2"/></filter></defs>',
        2400,
    ),
    "Figma: a luminance mask": (
        f'<mask id="m"><rect {PAGE} fill="white"/><circle {DOT}/></mask>'
        f'<rect {BOX} mask="url(#m)"/>',
        2400 - DOT_AREA,
    ),
    "Figma: a gradient that fades": (
        '<linearGradient id="g"><stop/><stop offset="1" stop-opacity="0"/></linearGradient>'
        f'<rect {BOX} fill="url(#g)"/>',
        2400,
    ),
    "CAD: loose lines and an arc": (
        f'<g {CUT}><path d="M10 10H50"/><line x1="10" y1="50" x2="10" y2="10"/>'
        '<path d="M50 10A20 20 0 0 1 50 50"/><polyline points="10,50 50,50"/></g>',
        1600 + 200 * np.pi,
    ),
    "the even-odd rule": (f'<path d="{SQUARES}" fill-rule="evenodd"/>', 2300),
    "the nonzero rule": (f'<path d="{SQUARES}"/>', 2400),
    "a white bite": (f'{PLATE}<circle cx="70" cy="30" r="10" fill="#fff"/>', 2400 - DOT_AREA / 2),
    "a red hole": (f'{PLATE}<circle {DOT} fill="red"/>', 2400 - DOT_AREA),
    "a bridge over a hole": (
        f'{PLATE}<path d="M20 20h20v20h-20z" fill="#fff"/><path d="M15 28h30v4h-30z"/>',
        2400 - 400 + 80,
    ),
    "a shape under the piece": (f'<circle {DOT} fill="red"/>{PLATE}', 2400),
    "a line under the piece": (f"<circle {DOT} {CUT}/>{PLATE}", 2400),
    "what cannot be seen": (
        f'{PLATE}<g opacity="0"><circle {DOT} fill="red"/></g><circle {DOT} fill-opacity="0"/>'
        f'<circle {DOT} visibility="hidden"/><circle {DOT} fill="transparent"/>',
        2400,
    ),
    "tiles": (
        "".join(
            f'<rect x="{10.1 + 7.3 * x}" y="{10.1 + 7.3 * y}" width="7.3" height="7.3"/>'
            for x, y in np.ndindex(3, 3)
        ),
        9 * 7.3**2,
    ),
    "a clip of two shapes that turn opposite ways": (
        '<clipPath id="c"><path d="M10 10h40v40h-40z"/><path d="M30 10v40h40v-40z"/></clipPath>'
        f'<rect {PAGE} clip-path="url(#c)"/>',
        2400,
    ),
    "a white piece": (f'<rect {BOX} fill="#fff"/>', 2400),
    "a plate that fills its page": (f'<rect {PAGE}/><circle {DOT} fill="#fff"/>', 1e4 - DOT_AREA),
}


@pytest.mark.parametrize("name", SHOWN)
def test_an_outline_has_the_area_that_a_viewer_shows(tmp_path, name):
    body, wanted = SHOWN[name]
    assert region(svg(tmp_path, body)).area == pytest.approx(wanted, rel=5e-4)
    assert not warnings_of(tmp_path / "outline.svg")


@pytest.mark.parametrize(
    ("body", "wanted", "warning"),
    [
        (f'<rect {PAGE} fill="#1E1E1E"/><rect {BOX} fill="#fff"/>', 2400, "as a background"),
        (f'<rect {BOX} fill="#fff"/><circle {DOT}/>', DOT_AREA, "white shape at the back"),
        (f'<rect {BOX} style="width:30px"/>', 2400, "CSS cannot set the width"),
        (f"{PLATE}<circle {DOT}/>", 2400 - DOT_AREA, "in its own colour"),
        ('<rect x="-30" y="10" width="60" height="40"/>', 1200, "runs off its page"),
        (f'<circle {DOT} fill="none" stroke="red" stroke-width="5"/>', DOT_AREA, "wide stroke"),
    ],
)
def test_a_reading_that_could_be_another_is_told(tmp_path, body, wanted, warning):
    assert region(svg(tmp_path, body)).area == pytest.approx(wanted, rel=5e-4)
    assert warning in warnings_of(tmp_path / "outline.svg")


def zigzag(segments):
    return f'<path d="M10 10{"l.001 1l.001-1" * (segments // 2)}V50H10z"/>'


def star(corners):
    ways = 50 + 50j + 40 * np.exp(2j * np.pi * np.arange(corners) * (corners // 2) / corners)
    return f'<polygon points="{" ".join(f"{each.real},{each.imag}" for each in ways)}"/>'


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f"{PLATE}<flowRoot><flowPara>Anna</flowPara></flowRoot>", "Convert that to paths"),
        (f'{PLATE}<text font-family="None Such">光</text>', "Convert that to paths"),
        (f'<rect {BOX} style="clip-path:circle(30%)"/>', "clip-path that cannot be read"),
        (f'{PLATE}<circle {DOT} fill="#fff"/><circle cx="30" cy="30" r="4"/>', "2 separate"),
        (f'<circle r="20" {CUT}/>', "runs off its page"),
        (zigzag(10_002), "more than 10000 lines"),
        (zigzag(900_000), "more than 10000 lines"),
        (PLATE * 4000, "more than 10000 lines"),
        (PLATE * 3000, "too many shapes"),
        (star(4001), "too many shapes or lines that cross"),
    ],
    ids=lambda text: text[-20:],
)
def test_what_cannot_be_read_as_it_shows_is_refused(tmp_path, body, message):
    with pytest.raises(ReslrbError, match=message):
        region(svg(tmp_path, body))


def test_a_circle_written_as_curves_is_exported_as_a_circle(tmp_path):
    curves = "M32,30c0,1.105-.895,2-2,2s-2-.895-2-2s.895-2,2-2S32,28.895,32,30z"
    (hole,) = region(svg(tmp_path, f'{PLATE}<path d="{curves}" fill="#fff"/>')).interiors
    assert circle_through(np.array(hole.coords))[1] == pytest.approx(2, abs=1e-4)


MILLIMETRES = {"mm": 1, "cm": 10, "in": 25.4, "pt": 25.4 / 72, "pc": 25.4 / 6}


def wrapped(random, body, number):
    """The body within one more level, and the factor by which that changes an area."""
    a, b, angle = *random.uniform(0.6, 1.3, 2), random.uniform(-180, 180)
    box = f'viewBox="-500 -500 1000 1000" id="n{number}"'
    place = f'x="{-500 * a}" y="{-500 * b}" width="{1000 * a}" height="{1000 * b}"'
    return [
        (f'<g transform="rotate({angle}) scale({a} {-b})">{body}</g>', a * b),
        (f'<g transform="translate({a},{b})skewX({angle / 9})">{body}</g>', 1),
        (f'<g transform="matrix({a} .2 .1 {b} 3 4)">{body}</g>', a * b - 0.02),
        (f'<svg {box} {place} preserveAspectRatio="none">{body}</svg>', a * b),
        (f'<symbol {box}>{body}</symbol><use href="#n{number}" {place}/>', min(a, b) ** 2),
        (f'<defs><g id="n{number}">{body}</g></defs><use xlink:href="#n{number}" x="5"/>', 1),
    ][random.integers(6)]


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.sampled_from(list(MILLIMETRES)), st.integers(0, 4))
def test_the_area_is_true_under_any_units_transforms_and_nesting(
    tmp_path_factory, seed, unit, depth
):
    random = np.random.default_rng(seed)
    width, height, radius = random.uniform((60, 60, 5), (120, 120, 25))
    outer = f'x="{-width / 2}" y="{-height / 2}" width="{width}" height="{height}"'
    body = random.choice(
        [
            f'<rect {outer}/><circle r="{radius}" fill="white"/>',
            f'<g {CUT}><rect {outer}/><circle r="{radius}"/></g>',
        ]
    )
    wanted = width * height - np.pi * radius**2
    for number in range(depth):
        body, factor = wrapped(random, body, number)
        wanted *= factor
    page = random.uniform(1000, 2000)
    sides = random.choice(["width", "height", "width height"]).split()
    head = "".join(f'{side}="{page / MILLIMETRES[unit]}{unit}" ' for side in sides)
    path = svg(tmp_path_factory.mktemp("svg"), body, f'{head} viewBox="-500 -500 1000 1000"')
    assert region(path).area == pytest.approx(wanted * (page / 1000) ** 2, rel=2e-3)
