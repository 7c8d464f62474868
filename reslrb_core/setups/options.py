"""The settings of a design, checked against each other and turned into a job."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np

from ..errors import ReslrbError
from ..geometry.mesh import Mesh
from ..geometry.numbers import plain
from ..geometry.polygons import Loops, prism
from ..geometry.relief import Relief
from ..job.description import DesignJob, FreeShape, OnReceiver, checked_resolution, checked_strength
from ..job.limits import NAMES, Preset, checked_layer_height, checked_polish, preset_named
from .framing import Framing
from .jobs import job_of
from .mesh_import import Placed, place
from .outlines import described, ellipse, read_outline
from .pictures import GivenPicture
from .settings import DesignSettings, MeshSettings, SceneSettings
from .setup import Setup, check_length, setup_named

_LEAST_SHARE_OF_STOCK = 0.2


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

    @classmethod
    def from_settings(cls, settings: DesignSettings) -> "DesignOptions":
        checked_resolution(settings.resolution)
        checked_strength(settings.strength)
        workshop = _workshop(settings)
        framing = Framing(settings.size, settings.picture_size, settings.picture_offset)
        thickness = settings.thickness if settings.stock is None else settings.stock
        setup = setup_of(settings, ior=workshop.ior, thickness=thickness)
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
        return cls(settings, setup, workshop, framing, loops, piece, tuple(warnings))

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
        job, inputs = job_of(blank, free, picture, settings.invert, settings.setup, setup)
        is_framed = settings.picture_size or settings.picture_offset
        if self.piece and not (is_framed or self.piece.is_plate()):
            # A lens or a prism sends its light elsewhere, and the worker finds where.
            (target,) = job.targets
            job = replace(job, targets=(replace(target, view=OnReceiver("wall")),))
        return replace(
            job,
            quality=settings.quality,
            seed=settings.seed,
            instances=settings.instances,
            strength=settings.strength,
            resolution=checked_resolution(settings.resolution),
            limits=self.workshop.limits,
            polish=self.workshop.polish,
            sheet_abbe=self.workshop.abbe,
            layer_height=self.workshop.layer_height,
            warnings=self.warnings,
        ), inputs

    def _blank(self, setup: Setup) -> Mesh:
        limits = self.workshop.limits
        thickness = setup.thickness if self.settings.stock is None else limits.min_thickness or 0
        limits.check_fits(thickness, "The thickness")
        if loops := [ellipse(setup.size)] if self.settings.outline == "round" else self.outline:
            return prism(loops, thickness)
        return Relief(setup.size, np.full((2, 2), thickness), np.eye(4)).solid()


def setup_of(settings: SceneSettings, **defaults: float | None) -> Setup:
    """The named setup with the numbers that were given, and else with `defaults`."""
    names = {each.name for each in fields(Setup)} & {each.name for each in fields(SceneSettings)}
    given = {n: v for n, v in vars(settings).items() if n in names and isinstance(v, float)}
    return setup_named(settings.setup, **defaults | given)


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
    preset = preset_named(settings.preset, setup_named(settings.setup).ior is None)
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
