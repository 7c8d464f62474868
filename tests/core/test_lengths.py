"""Lengths, sizes and offsets as people type them."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reslrb_core.cli import main
from reslrb_core.geometry.numbers import plain
from reslrb_core.io import lengths

MILLIMETRES = {"": 1, "mm": 1, "cm": 10, "m": 1000, "in": 25.4, '"': 25.4, "inches": 25.4}
units, gaps = st.sampled_from(list(MILLIMETRES)), st.sampled_from(["", " ", "\u00a0"])
hundredths = st.integers(1, 99999).map(lambda count: count / 100)


@given(hundredths, units, gaps, st.sampled_from(".,"), st.booleans())
def test_a_length_in_any_unit_with_a_point_or_a_comma(value, unit, gap, mark, is_upper):
    text = f"{value:.2f}".replace(".", mark) + gap + (unit.upper() if is_upper else unit)
    assert lengths.length(text) == pytest.approx(value * MILLIMETRES[unit])


@given(st.integers(0, 9), st.integers(1, 63), st.sampled_from(" -"))
def test_inches_as_fractions(whole, sixty_fourths, gap):
    text = f"{whole}{gap}" * bool(whole) + f"{Fraction(sixty_fourths, 64)}in"
    assert lengths.length(text) == pytest.approx((whole + sixty_fourths / 64) * 25.4)


@given(hundredths, hundredths, units, st.sampled_from(["x", " X ", "\u00d7", "*"]))
def test_the_last_unit_of_a_size_is_that_of_both_sides(width, height, unit, by):
    wanted = width * MILLIMETRES[unit], height * MILLIMETRES[unit]
    assert lengths.size(f"{width}{by}{height}{unit}") == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("parse", "given", "wanted"),
    [
        (lengths.size, "7cm", (70, 70)),
        (lengths.size, "50xauto", (50, None)),
        (lengths.size, "autox2in", (None, 50.8)),
        (lengths.size, (50, "7cm"), (50, 70)),
        (lengths.offset, "20,-10", (20, -10)),
        (lengths.offset, "-2,5x1cm", (-25, 10)),
        (lengths.length, "1½in", 38.1),
        (lengths.length, "0,125", 0.125),
    ],
)
def test_other_ways_to_write_them(parse, given, wanted):
    assert parse(given) == pytest.approx(wanted)


@given(st.integers(1, 999), st.integers(0, 999), units)
def test_a_comma_that_could_part_thousands_is_asked_about(thousands, rest, unit):
    with pytest.raises(ValueError, match=f"{thousands}{rest:03} or {thousands}.{rest:03}"):
        lengths.length(f"{thousands},{rest:03}{unit}")


@given(st.text("0123456789.,/ -xeimnc\"'", max_size=8))
def test_any_text_is_read_or_quoted(text):
    for parse in (lengths.length, lengths.size, lengths.offset):
        try:
            parse(text)
        except ValueError as error:
            assert '"' in str(error)


@pytest.mark.parametrize("flag", ["--size=7 cubits", "--throw=1,500", "--stock=1/8", "--size=x"])
def test_the_command_gives_one_line_with_a_way_to_write_it(capsys, flag):
    with pytest.raises(SystemExit):
        main(["design", "f.png", "--out", "out", flag])
    (line,) = capsys.readouterr().err.splitlines()
    assert flag.partition("=")[0] in line and ("Write" in line or "Add one" in line)


@given(st.floats(1e-7, 1e9))
def test_a_measure_is_written_without_an_exponent(value):
    assert "e" not in plain(value) and float(plain(value)) == pytest.approx(value, rel=5e-3)


@given(hundredths, hundredths, st.sampled_from(["cm", "m", "in", '"']))
def test_a_unit_on_the_first_side_alone_is_asked_about(width, height, unit):
    for parse in (lengths.size, lengths.width_or_size, lengths.offset):
        with pytest.raises(ValueError, match=f"Write {height}[a-z]+ or {height}mm"):
            parse(f"{width}{unit}x{height}")


def test_a_side_without_a_unit_is_read_where_there_is_no_doubt():
    assert lengths.size("5mmx7") == (5, 7) and lengths.size("5cmxauto") == (50, None)
    assert lengths.offset("2cm,0") == (20, 0)
