"""The settings of a design, checked against each other and turned into a job."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..geometry.numbers import plain
from ..geometry.polygons import Loops, prism, rectangle
from ..geometry.relief import Relief
from ..job.description import DesignJob, FreeShape, checked_resolution, checked_strength
from ..job.lights import SUN_ANGLE
from ..job.limits import (
    ACRYLIC_ABBE,
    ANY_WORKSHOP,
    NAMES,
    Limits,
    Preset,
    checked_layer_height,
    checked_polish,
    checked_waviness,
    preset_named,
)
from .framing import Framing
from .jobs import job_of, where_the_light_lands
from .mesh_import import Placed, place
from .outlines import described, ellipse, read_outline
from .pictures import GivenPicture
from .settings import DesignSettings, MeshSettings, SceneSettings
from .setup import Setup, check_length, setup_named
from .shadow import out_of_direct_light, outline_of

_LEAST_SHARE_OF_STOCK = 0.2
_RELIEF_A_THICKNESS, _RELIEF_A_SIDE = 2, 0.2


@dataclass(frozen=True)
class DesignOptions:
    """What is the same for every picture of a batch."""

    settings: DesignSettings
    setup: Setup
    workshop: Preset
    """The preset, with what was given in the place of its own."""
    framing: Framing
    outline: Loops | None
    """From a file, at its final size."""
    piece: Placed | None
    """The user's own mesh."""
    warnings: tuple[str, ...]
    is_real: bool
    """Whether the defaults are those of a piece that will be made."""

    @classmethod
    def from_settings(cls, settings: DesignSettings, is_ideal: bool = False) -> "DesignOptions":
        """If it `is_ideal`, a piece with a polish too gets the defaults of one that is rendered."""
        checked_resolution(settings.resolution)
        checked_strength(settings.strength)
        checked_waviness(settings.waviness)
        workshop = _workshop(settings)
        is_real = bool(workshop.polish) and not is_ideal
        framing = Framing(settings.size, settings.picture_size, settings.picture_offset)
        thickness = settings.thickness if settings.stock is None else settings.stock
        setup = setup_of(settings, is_real, workshop.abbe, ior=workshop.ior, thickness=thickness)
        asked, least = setup.thickness, workshop.limits.min_thickness or 0
        setup = replace(setup, thickness=max(asked, least))
        piece, loops = _own_piece(settings, setup.thickness), None
        warnings = list(piece.warnings) if piece else []
        if least > asked and (piece is None or piece.is_sheet):
            source = f"The preset {settings.preset}"
            warnings.append(
                f"{'--min-thickness' if settings.min_thickness else source} asks for at least "
                f"{plain(least)} mm, so the thickness is that and not {plain(asked)} mm. "
                "For a thinner piece, lower --min-thickness."
            )
        if piece:
            framing = replace(framing, size=piece.size)
            setup = replace(setup, thickness=piece.height)
        elif settings.outline is not None and settings.outline != "round":
            loops, doubts = read_outline(Path(settings.outline), framing.size, setup.size)
            width, height = np.ptp(loops[0], axis=0).tolist()
            framing, warnings = replace(framing, size=(width, height)), warnings + doubts
        return cls(settings, setup, workshop, framing, loops, piece, tuple(warnings), is_real)

    @cached_property
    def ideal(self) -> "DesignOptions":
        """With the defaults that every piece had up to release 0.2.0."""
        return self.from_settings(self.settings, is_ideal=True)

    def reading(self) -> str | None:
        """How the user's own piece or outline was understood."""
        if self.piece:
            return self.piece.reading
        return described(self.outline) if self.outline else None

    def job_for(self, picture: GivenPicture) -> tuple[DesignJob, dict[str, bytes]]:
        """The job, and its files."""
        settings, setup = self.settings, self.framing.applied(self.setup, picture.aspect)
        free = FreeShape(self.piece.name if self.piece else "slab", top=settings.stock)
        blank = self.piece.solid if self.piece else self._blank(setup)
        # A lens or a prism sends its light elsewhere.
        is_deflected = self.piece and not (self.framing.is_placed or self.piece.is_plate())
        is_bare, doubts = is_unmasked(settings, setup, self.is_real), list[str]()
        if is_bare and not is_deflected:
            outline = outline_of(blank) if self.piece else self._outline(setup)
            setup, doubts = out_of_direct_light(
                setup, outline, picture.aspect(), self.framing.is_placed
            )
        job, inputs = job_of(blank, free, picture, settings.invert, setup)
        job = where_the_light_lands(job) if is_deflected else job
        return replace(
            job,
            quality=settings.quality,
            seed=settings.seed,
            instances=settings.instances,
            strength=settings.strength,
            resolution=checked_resolution(settings.resolution),
            limits=self._limits(setup),
            polish=self.workshop.polish,
            sheet_abbe=self.workshop.abbe,
            layer_height=self.workshop.layer_height,
            waviness=settings.waviness,
            counts_other_light=is_bare,
            dark_edges=self.is_real,
            warnings=(*self.warnings, *doubts),
        ), inputs

    def _limits(self, setup: Setup) -> Limits:
        """Those that were not given keep a real piece makeable. A window is an ideal, with none."""
        limits = self.workshop.limits
        if not self.is_real or self.settings.setup == "window":
            return limits
        if self.piece:
            return Limits(ANY_WORKSHOP.cutter_radius).changed(**vars(limits))
        relief = max(_RELIEF_A_THICKNESS * setup.thickness, _RELIEF_A_SIDE * max(setup.size))
        usual = replace(ANY_WORKSHOP, max_relief=None if limits.max_thickness else round(relief, 3))
        return usual.changed(**vars(limits))

    def _blank(self, setup: Setup) -> Mesh:
        limits = self.workshop.limits
        thickness = setup.thickness if self.settings.stock is None else limits.min_thickness or 0
        limits.check_fits(thickness, "The thickness")
        if self.settings.outline is not None:
            return prism(self._outline(setup), thickness)
        return Relief(setup.size, np.full((2, 2), thickness), np.eye(4)).solid()

    def _outline(self, setup: Setup) -> Loops:
        is_round = self.settings.outline == "round"
        return self.outline or [ellipse(setup.size) if is_round else rectangle(setup.size)]


def setup_of(
    settings: SceneSettings, is_real: bool, abbe: float = 0, **defaults: float | None
) -> Setup:
    """The named setup with the numbers that were given, and else with `defaults`.

    A real one has the sun's disc, and glass of this `abbe` number or of acrylic's.
    """
    names = {each.name for each in fields(Setup)} & {each.name for each in fields(SceneSettings)}
    given = {n: v for n, v in vars(settings).items() if n in names and isinstance(v, float)}
    name = settings.setup or ("sun" if is_real or "sun_angle" in given else "window")
    setup = setup_named(name, settings.floor, **defaults | given)
    if settings.mask and setup.is_mirror:
        raise ReslrbError("A mirror takes no mask: its wall must lie in shade. Leave out --mask.")
    if is_real and not setup.is_mirror and "abbe" not in given:
        return replace(setup, abbe=float(abbe) or ACRYLIC_ABBE)
    if is_real and setup.is_mirror and setup.sun_angle is setup.lamp_distance is None:
        return replace(setup, sun_angle=SUN_ANGLE)
    return setup


def is_unmasked(settings: SceneSettings, setup: Setup, is_real: bool) -> bool:
    """Whether light that passes the piece reaches the wall. A mirror's wall lies in shade."""
    return is_real and not (settings.mask or setup.is_mirror)


def _own_piece(settings: DesignSettings, back: float) -> Placed | None:
    if settings.piece is None:
        for name in (each.name for each in fields(MeshSettings) if getattr(settings, each.name)):
            raise ReslrbError(f"--{name} is only for a mesh. Leave it out, or give --piece.")
        return None
    how = settings.scale, settings.units, settings.face, settings.turn
    piece = place(settings.piece, *how, back, size=settings.size, is_blank=True)
    for name in ("outline", "stock") if piece.is_sheet else ("outline", "stock", "thickness"):
        if getattr(settings, name) is not None:
            raise ReslrbError(f"--piece has a shape of its own. Leave out --{name}.")
    return piece


def _workshop(settings: DesignSettings) -> Preset:
    preset = preset_named(settings.preset, settings.setup == "mirror")
    given = {name: getattr(settings, name) for name in NAMES}
    if (stock := settings.stock) is not None:
        _check_stock(settings)
        given["max_thickness"] = stock
        if given["min_thickness"] is None and preset.limits.min_thickness is None:
            given["min_thickness"] = round(_LEAST_SHARE_OF_STOCK * stock, 6)
    polish = preset.polish if settings.polish is None else checked_polish(settings.polish)
    layer = checked_layer_height(settings.layer_height) or preset.layer_height
    return replace(preset, limits=preset.limits.changed(**given), polish=polish, layer_height=layer)


def _check_stock(settings: DesignSettings) -> None:
    check_length("stock", settings.stock)
    for name in ("thickness", "max_thickness"):
        if getattr(settings, name) is not None:
            raise ReslrbError(
                f"--stock sets --{name.replace('_', '-')} too. Leave out one of them."
            )
