"""Messages in a box. Labels do not wrap by themselves."""

import textwrap
from typing import Any

from ..units import in_scene_units

_LETTER_WIDTH = 6.4
_MARGINS = 75


def usable_width(context: Any) -> float:
    return float(context.region.width / context.preferences.system.ui_scale - _MARGINS)


def note(layout: Any, context: Any, text: str, icon: str) -> None:
    letters = max(12, int(usable_width(context) / _LETTER_WIDTH))
    column = layout.box().column(align=True)
    column.alert = icon == "ERROR"
    paragraphs = in_scene_units(text, context.scene).splitlines()
    lines = [line for paragraph in paragraphs for line in textwrap.wrap(paragraph, letters)]
    for number, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)
