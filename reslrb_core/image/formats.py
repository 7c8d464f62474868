"""Picture files, told by their content.

Each reader yields the size that its file claims, and only then decodes it and yields the raster.
"""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ..storage import files
from .openexr import read_exr
from .raster import CHANNELS, Model, Raster, Unreadable, raster_of

Reader = Callable[[BinaryIO], Iterator[Any]]

_BY_PILLOW = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "TGA")
_PILLOW_MODELS: dict[str, Model] = {"1": "gray", "L": "gray", "LA": "gray", "CMYK": "cmyk"}
_PNG_DEPTH_AT, _PNG_KIND_AT = 24, 25
_TIFF_MODELS: dict[int, Model] = {0: "gray", 1: "gray", 2: "rgb", 5: "cmyk"}
_TIFF_PREMULTIPLIED, _TIFF_ALPHA = 1, 2
_RADIANCE_HEAD = 2**16


def reader_for(stream: BinaryIO) -> Reader:
    head = stream.read(32)
    stream.seek(0)
    if head.startswith(b"PK"):
        return _read_pixels
    if head.startswith(b"\x76\x2f\x31\x01"):
        return read_exr
    if head.startswith(b"#?"):
        return _read_radiance
    if head[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        return _read_tiff
    # Pillow would drop the lower byte of these, or misread which grey is transparent.
    if head.startswith(b"\x89PNG") and (head[_PNG_DEPTH_AT] == 16 or head[_PNG_KIND_AT] == 0):
        return _read_exact_png
    return _read_by_pillow


def _opened(stream: BinaryIO) -> Image.Image:
    """Our own limit takes the place of Pillow's, which is lower."""
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        stream.seek(0)
        return Image.open(stream, formats=_BY_PILLOW)
    except UnidentifiedImageError:
        raise Unreadable("is not a picture that can be read. Save it as PNG or JPEG") from None
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def _meaning(image: Image.Image) -> dict[str, Any]:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return {"profile": image.info.get("icc_profile"), "orientation": orientation}


def _read_by_pillow(stream: BinaryIO) -> Iterator[Any]:
    image = _opened(stream)
    yield image.size
    image.verify()
    image = _opened(stream)
    image.load()
    model = _PILLOW_MODELS.get(image.mode, "rgb")
    mode = {"gray": "L", "rgb": "RGB", "cmyk": "CMYK"}[model] + "A" * image.has_transparency_data

    def rows(chosen: slice) -> np.ndarray:
        strip = image.crop((0, chosen.start, image.width, chosen.stop))
        return np.atleast_3d(np.asarray(strip.convert(mode)))

    yield Raster(rows, image.width, image.height, model, **_meaning(image))


def _read_exact_png(stream: BinaryIO) -> Iterator[Any]:
    import imagecodecs

    image = _opened(stream)
    yield image.size
    image.verify()
    stream.seek(0)
    yield raster_of(imagecodecs.png_decode(stream.read()), **_meaning(_opened(stream)))


def _read_tiff(stream: BinaryIO) -> Iterator[Any]:
    import tifffile

    page = tifffile.TiffFile(stream, name="picture").pages.first
    yield page.imagewidth, page.imagelength * page.imagedepth
    if page.photometric not in _TIFF_MODELS:  # a palette, YCbCr or Lab
        yield list(_read_by_pillow(stream))[1]
        return
    model = _TIFF_MODELS[page.photometric]
    if page.samplesperpixel > 2 * CHANNELS["cmyk"]:
        raise Unreadable("has too many channels. Save it as RGB")
    if max(np.add(page.dataoffsets, page.databytecounts)) > page.parent.filehandle.size:
        raise EOFError
    values = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, 2)
    values = values.reshape(page.imagelength, page.imagewidth, -1)
    bits = page.bitspersample - (values.dtype.kind == "i")
    white = None if values.dtype.kind == "f" else 2**bits - 1
    extra = page.extrasamples[0] if page.extrasamples else None
    values = values[..., : CHANNELS[model] + (extra in (_TIFF_PREMULTIPLIED, _TIFF_ALPHA))]
    if values.dtype == bool:
        values = values.view(np.uint8)
    if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        values[..., 0] = (white or 1) - values[..., 0]
    yield raster_of(
        values,
        model,
        white=white,
        is_premultiplied=extra == _TIFF_PREMULTIPLIED,
        profile=page.iccprofile,
        orientation=int(page.tags.valueof("Orientation", 1)),
    )


def _read_radiance(stream: BinaryIO) -> Iterator[Any]:
    import imagecodecs

    head, _, rest = stream.read(_RADIANCE_HEAD).partition(b"\n\n")
    size = re.match(rb"([-+])Y (\d+) ([-+])X (\d+)\n", rest)
    if not size or b"_xyze" in head:
        raise Unreadable("is a kind of Radiance file that cannot be read. Save it as OpenEXR")
    yield int(size[4]), int(size[2])
    stream.seek(len(head) + 2 + size.end())
    usual = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %b +X %b\n" % (size[2], size[4])
    values = imagecodecs.rgbe_decode(usual + stream.read())
    yield raster_of(values[:: 1 if size[1] == b"-" else -1, :: 1 if size[3] == b"+" else -1])


def _read_pixels(stream: BinaryIO) -> Iterator[Any]:
    """What the add-on writes for an image that has no file."""
    path = Path(stream.name)
    shapes = files.shapes_in(path)
    if shapes.get("rgba", ())[2:] != (4,):
        raise Unreadable("is not a picture that can be read. Save it as PNG or JPEG")
    yield shapes["rgba"][1::-1]
    rgba, is_srgb = files.read_arrays(path, "rgba", "is_srgb").values()
    yield raster_of(rgba.astype(np.float32, copy=False), is_linear=not is_srgb)
