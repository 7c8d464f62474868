"""From a picture's own colours to linear light with sRGB's primaries."""

from functools import partial

import numpy as np

from .color import to_linear
from .raster import CHANNELS, Linearizer, Raster, Unreadable

_SPACE_AT = slice(16, 20)
_SRGB = {
    "whitepoint": (0.3127, 0.3290, 1.0),
    "primaries": (0.64, 0.33, 1.0, 0.30, 0.60, 1.0, 0.15, 0.06, 1.0),
}


def linearizer(raster: Raster) -> Linearizer:
    """A profile for another kind of colour is left over from a conversion, and is passed over."""
    if raster.space and raster.model != "cmyk":
        return raster.space
    if raster.profile and raster.profile[_SPACE_AT].strip().lower() == raster.model.encode():
        return _by_profile(raster, raster.profile)
    if raster.model == "cmyk":
        return lambda inks: to_linear((1 - inks[..., :3]) * (1 - inks[..., 3:]))
    return np.asarray if raster.is_linear else to_linear


def _by_profile(raster: Raster, profile: bytes) -> Linearizer:
    import imagecodecs

    transform = partial(
        imagecodecs.cms_transform,
        profile=profile,
        outprofile=imagecodecs.cms_profile("rgb", gamma=1.0, **_SRGB),
        colorspace=raster.model,
        outcolorspace="rgb",
        planar=False,
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
        # So that the blackest ink is no light.
        flags=imagecodecs.CMS.FLAGS.BLACKPOINTCOMPENSATION,
    )

    def linear(colors: np.ndarray) -> np.ndarray:
        scaled = np.ascontiguousarray(colors * 100 if raster.model == "cmyk" else colors)
        return transform(scaled[..., 0] if raster.model == "gray" else scaled)

    try:
        linear(np.zeros((2, 2, CHANNELS[raster.model]), np.float32))
    except imagecodecs.CmsError:
        raise Unreadable("has a damaged colour profile. Save it again, in sRGB") from None
    return linear
