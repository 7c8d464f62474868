"""Outlines as SVG and DXF files, and the regions that are read from them."""

from pathlib import Path

import ezdxf
import shapely

from reslrb_core.setups.outlines import read_outline

CASES = Path(__file__).parents[1] / "cases/drawings"


def svg(folder, body, head='width="100mm" height="100mm" viewBox="0 0 100 100"'):
    path = folder / "outline.svg"
    namespaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    path.write_text(f"<svg {namespaces} {head}>{body}</svg>")
    return path


def polygon(points):
    """SVG counts y downwards."""
    return f'<polygon points="{" ".join(f"{x},{100 - y}" for x, y in points)}"/>'


def dxf(folder, draw, units=4):
    document = ezdxf.new(units=units)
    draw(document.modelspace())
    document.saveas(folder / "outline.dxf")
    return folder / "outline.dxf"


def region(path, size=None):
    outer, *holes = read_outline(path, size, (100, 100))[0]
    return shapely.Polygon(outer, holes)


def warnings_of(path):
    return " ".join(read_outline(path, None, (100, 100))[1])
