"""What a workshop can make. Lengths are millimetres, and None is no limit."""

import math
from dataclasses import dataclass, fields, replace
from numbers import Real

from ..errors import ReslrbError
from ..geometry.measures import Measures

NAMES = {
    "cutter_radius": "cutter radius",
    "max_relief": "greatest relief",
    "min_thickness": "least thickness",
    "max_thickness": "greatest thickness",
    "max_slope": "steepest slope",
}


@dataclass(frozen=True)
class Limits:
    cutter_radius: float | None = None
    max_relief: float | None = None
    min_thickness: float | None = None
    max_thickness: float | None = None
    """That of the stock."""
    max_slope: float | None = None
    """In degrees."""

    def __post_init__(self) -> None:
        for key in (each.name for each in fields(self)):
            value, most = getattr(self, key), 90 if key == "max_slope" else 1e6
            if value is not None and not 0 < value < most:
                raise ReslrbError(
                    f"The {NAMES[key]} is {value:g}. Use a number above 0 and below {most:,.0f}."
                )
        self.check_fits(self.min_thickness or 0, "The least thickness")

    def check_fits(self, thickness: float, what: str) -> None:
        if self.max_thickness is not None and thickness >= self.max_thickness:
            raise ReslrbError(
                f"{what}, {thickness:g} mm, leaves no room for a relief under the greatest "
                f"thickness, {self.max_thickness:g} mm. Change one of them."
            )

    def shares_used(self, measures: Measures) -> dict[str, float]:
        """For each limit that is set. Above 1, it is broken."""
        shares = {
            "cutter_radius": (self.cutter_radius or 0) / measures.tightest_hollow,
            "max_relief": measures.relief / (self.max_relief or math.inf),
            "min_thickness": (self.min_thickness or 0) / measures.thinnest,
            "max_thickness": measures.thickest / (self.max_thickness or math.inf),
            "max_slope": measures.steepest_slope / (self.max_slope or math.inf),
        }
        return {key: share for key, share in shares.items() if getattr(self, key) is not None}

    def changed(self, **values: float | None) -> "Limits":
        return replace(self, **{key: float(v) for key, v in values.items() if v is not None})


NO_LIMITS = Limits()
ANY_WORKSHOP = Limits(cutter_radius=1, max_slope=45)
"""The loosest that any preset has. Beyond them, a face can hardly be cut and polished."""

DEFAULT_POLISH = 0.2
_THICKEST_LAYER, MOST_WAVINESS = 1, 1000
ACRYLIC_ABBE = 57.0


def checked_polish(polish: object) -> float:
    if isinstance(polish, Real) and not isinstance(polish, bool) and 0 <= float(polish) < math.inf:
        return float(polish)
    raise ReslrbError(
        f"The polish is {polish!r}. Use a number of millimetres, or 0 for a piece to be rendered."
    )


def checked_layer_height(height: float | None) -> float | None:
    if height is None or 0 < height <= _THICKEST_LAYER:
        return height
    raise ReslrbError(
        f"The layer height is {height:g} mm. Use one above 0 and up to {_THICKEST_LAYER} mm."
    )


def checked_waviness(microns: float | None) -> float | None:
    if microns is None or 0 <= microns <= MOST_WAVINESS:
        return microns
    raise ReslrbError(f"The waviness is {microns:g}. Use 0 to {MOST_WAVINESS} microns.")


def usual_waviness(layer_height: float | None) -> float:
    """In microns RMS. Estimates for a printed and coated face, and for a good mill."""
    return 5 if layer_height else 0.5


@dataclass(frozen=True)
class Preset:
    ior: float | None
    """None for a mirror."""
    limits: Limits
    polish: float = DEFAULT_POLISH
    """An estimate for the process: we know of no measurement on a caustic piece."""
    abbe: float = 0.0
    """Typical of the material."""
    layer_height: float | None = None
    """Of a process that prints."""


PRESETS = {
    "milled-acrylic": Preset(
        1.49, Limits(cutter_radius=3.175, min_thickness=5, max_slope=35), 0.2, 57
    ),
    # It is polished by hand, which cannot follow a tighter hollow.
    "printed-resin": Preset(
        1.52, Limits(cutter_radius=1, min_thickness=3, max_slope=45), 0.5, 50, layer_height=0.05
    ),
    # From a mould that is taken off a milled master.
    "cast-resin": Preset(1.53, Limits(cutter_radius=3.175, min_thickness=6, max_slope=30), 0.2, 50),
    "polished-metal": Preset(None, Limits(cutter_radius=6, min_thickness=3, max_slope=15), 0.3),
}


def preset_named(name: str | None, is_mirror: bool) -> Preset:
    if name is None:
        return Preset(None, NO_LIMITS)
    if name not in PRESETS:
        raise ReslrbError(f"The preset is {name!r}. Use {', '.join(PRESETS)}.")
    if (PRESETS[name].ior is None) != is_mirror:
        piece = "a mirror" if is_mirror else "of glass"
        raise ReslrbError(
            f"The preset {name} does not go with a piece that is {piece}. Change one."
        )
    return PRESETS[name]
