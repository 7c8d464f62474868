"""What a picture file says of its colours without an ICC profile."""

import re
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image

from .color import to_linear
from .raster import Linearizer, Unreadable

Primaries = tuple[float, ...]
"""The x and y of white, red, green and blue."""

_D65, _C = (0.3127, 0.3290), (0.310, 0.316)
_SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_ADOBE_RGB = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
# By the code points of ITU-T H.273. Both 0 and 2 say nothing.
_PRIMARIES: dict[int, Primaries] = {
    **dict.fromkeys((0, 1, 2), _SRGB),
    4: (*_C, 0.67, 0.33, 0.21, 0.71, 0.14, 0.08),
    5: (*_D65, 0.64, 0.33, 0.29, 0.60, 0.15, 0.06),
    **dict.fromkeys((6, 7), (*_D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070)),
    8: (*_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
    22: (*_D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077),
}
_BRADFORD = np.array(
    [(0.8951, 0.2664, -0.1614), (-0.7502, 1.7135, 0.0367), (0.0389, -0.0685, 1.0296)]
)
# The luminance of white paper in a high dynamic range, in cd/m2, by ITU-R BT.2408.
_WHITE_NITS = 203
_HEIF_HEAD = 2**18


def _power(exponent: float, encoded: np.ndarray) -> np.ndarray:
    return encoded**exponent


def _pq(encoded: np.ndarray) -> np.ndarray:
    root = encoded ** (32 / 2523)
    share = np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)
    return np.asarray(share ** (8192 / 1305) * (10_000 / _WHITE_NITS))


def _hlg(encoded: np.ndarray) -> np.ndarray:
    """As a display of 1000 cd/m2 shows it, by ITU-R BT.2100."""
    bright = (np.exp((encoded - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(encoded <= 0.5, encoded**2 / 3, bright)
    luminance = (scene * (0.2627, 0.6780, 0.0593)).sum(axis=-1, keepdims=True)
    return np.asarray(scene * luminance**0.2 * (1000 / _WHITE_NITS))


_CURVES: dict[int, Linearizer] = {
    # Viewers show a still picture with one of video's camera curves as they show sRGB.
    **dict.fromkeys((0, 1, 2, 6, 7, 11, 12, 13, 14, 15), to_linear),
    4: partial(_power, 2.2),
    5: partial(_power, 2.8),
    8: partial(_power, 1),
    16: _pq,
    17: partial(_power, 2.6),
    18: _hlg,
}


@dataclass(frozen=True)
class ColorSpace:
    """Called with a picture's numbers, it gives linear light with sRGB's primaries."""

    curve: Linearizer
    primaries: Primaries
    is_full_range: bool = True

    def __post_init__(self) -> None:
        if not np.isfinite(_to_xyz(self.primaries)).all():
            raise Unreadable("has damaged colour tags. Save it again, in sRGB")

    def __call__(self, encoded: np.ndarray) -> np.ndarray:
        if not self.is_full_range:
            encoded = np.clip((encoded * 255 - 16) / 219, 0, 1)
        light = self.curve(encoded)
        if light.shape[-1] == 3 and self.primaries != _SRGB:
            light = light @ np.linalg.solve(_to_xyz(_SRGB), _to_xyz(self.primaries)).T
        return light.astype(np.float32, copy=False)


def tagged_space(image: Image.Image, stream: BinaryIO) -> ColorSpace | None:
    """None where the file says nothing, or where its ICC profile has the say."""
    if image.format == "PNG" and (cicp := _png_cicp(stream)):
        return _coded(cicp[0], cicp[1], bool(cicp[3]))
    if image.info.get("icc_profile") or "srgb" in image.info:
        return None
    if image.format == "PNG":
        gamma = image.info.get("gamma")
        # Programs write a gamma of 1 / 2.2 for sRGB.
        curve = partial(_power, 1 / gamma) if gamma and abs(gamma - 1 / 2.2) > 0.005 else to_linear
        primaries = tuple(image.info.get("chromaticity", ()))
        return ColorSpace(curve, primaries if any(primaries) else _SRGB)
    if nclx := image.info.get("nclx_profile"):
        return _coded(nclx["color_primaries"], nclx["transfer_characteristics"])
    if image.format == "AVIF":  # Pillow does not hand this box on.
        stream.seek(0)
        box = re.search(rb"(?s)\0\0\0\x13colrnclx\0(.)\0(.)", stream.read(_HEIF_HEAD))
        return _coded(ord(box[1]), ord(box[2])) if box else None
    return ColorSpace(partial(_power, 2.2), _ADOBE_RGB) if _is_adobe_rgb(image) else None


def _is_adobe_rgb(image: Image.Image) -> bool:
    """Cameras mark it in EXIF, and embed no profile."""
    exif = image.getexif()
    has_mark = ExifTags.IFD.Interop in exif.get_ifd(ExifTags.IFD.Exif)
    return has_mark and exif.get_ifd(ExifTags.IFD.Interop).get(1) == "R03"


def _coded(primaries: int, curve: int, is_full_range: bool = True) -> ColorSpace:
    if primaries not in _PRIMARIES or curve not in _CURVES:
        raise Unreadable(
            f"is in a colour space that cannot be read (primaries {primaries}, transfer {curve}). "
            "Save it in sRGB"
        )
    return ColorSpace(_CURVES[curve], _PRIMARIES[primaries], is_full_range)


def _png_cicp(stream: BinaryIO) -> bytes:
    stream.seek(8)
    while (head := stream.read(8))[4:] not in (b"cICP", b"IDAT", b""):
        stream.seek(int.from_bytes(head[:4]) + 4, 1)
    return stream.read(4) if head[4:] == b"cICP" else b""


def _to_xyz(primaries: Primaries) -> np.ndarray:
    """From linear RGB, with its white adapted to D65."""
    x, y = np.reshape((*_D65, *primaries), (5, 2)).T
    xyz = np.stack([x, y, 1 - x - y])
    d65, white = (xyz[:, :2] / y[:2]).T
    gains = (_BRADFORD @ d65) / (_BRADFORD @ white)
    adapted = np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD)
    return np.asarray(adapted @ (xyz[:, 2:] * np.linalg.solve(xyz[:, 2:], white)))
