"""Light of many wavelengths, in a tracer that carries red, green and blue.

Each path has one wavelength, and the colour of that wavelength. By Cauchy's law the index there is
n + (n - 1) / V * s, for the index n at 550 nm and the Abbe number V. The path carries s, which is
the same for all glasses, as its ray's time. Any other path has a time of zero, and so meets n.
"""

from __future__ import annotations

from dataclasses import dataclass

import drjit as dr
import mitsuba as mi

from ..tracer.emitters import Source
from ..tracer.sampler import EmissionSample
from .opaque import number

CHANNEL_WAVELENGTHS = (610, 550, 460)
"""In nanometres. Each channel responds as a tent about its own, which overlaps its neighbour's."""
_HALF_WIDTH = 55
_SHORTEST, _LONGEST = min(CHANNEL_WAVELENGTHS) - _HALF_WIDTH, max(CHANNEL_WAVELENGTHS) + _HALF_WIDTH
_MIDDLE, _F_LINE, _C_LINE = 550, 486.1, 656.3


@dataclass(frozen=True)
class Index:
    """Of refraction, by wavelength."""

    middle: mi.Float
    dispersion: mi.Float
    """(n - 1) / V."""

    @classmethod
    def of(cls, ior: float, abbe: float) -> Index:
        """An Abbe number of zero is glass without dispersion."""
        return cls(number(ior), number((ior - 1) / abbe if abbe else 0))

    def at(self, si: mi.SurfaceInteraction3f) -> mi.Float:
        return dr.fma(self.dispersion, si.time, self.middle)


@dataclass(frozen=True)
class Dispersed:
    """The same light on average, with a wavelength for each path."""

    source: Source

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        ray, flux = self.source.emit(sample)
        wavelength = dr.lerp(_SHORTEST, _LONGEST, sample.choice)
        ray.time = _spread_at(wavelength)
        distances = dr.abs(wavelength - mi.Spectrum(*CHANNEL_WAVELENGTHS))
        response = dr.maximum(1 - distances / _HALF_WIDTH, 0)
        return ray, flux * response * ((_LONGEST - _SHORTEST) / _HALF_WIDTH)


@dataclass(frozen=True)
class Monochromatic:
    """The same light, all of which is refracted as one wavelength is."""

    source: Source
    wavelength: mi.Float

    def emit(self, sample: EmissionSample) -> tuple[mi.Ray3f, mi.Spectrum]:
        ray, flux = self.source.emit(sample)
        ray.time = _spread_at(self.wavelength)
        return ray, flux


def _spread_at(wavelength: mi.Float) -> mi.Float:
    return (dr.rcp(dr.square(wavelength)) - _MIDDLE**-2) / (_F_LINE**-2 - _C_LINE**-2)
