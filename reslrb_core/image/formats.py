"""Picture files, told by their content and not by their name."""

import re
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from ..storage import files
from ..storage.lettering import Lettering
from .color_tags import tagged_space
from .openexr import open_exr
from .raster import CHANNELS, Header, Model, Raster, Unreadable, raster_of
from .svg import is_svg
from .typesetting import typeset
from .vector import draw_pdf, draw_svg

_UNKNOWN = "is not a picture that can be read. Save it as PNG or JPEG"
_BY_PILLOW = ("PNG", "JPEG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "HEIF", "TGA")
_PILLOW_MODELS: dict[str, Model] = {"1": "gray", "L": "gray", "LA": "gray", "CMYK": "cmyk"}
_TIFF_MODELS: dict[int, Model] = {0: "gray", 1: "gray", 2: "rgb", 5: "cmyk"}
_TIFF_WHITE_IS_ZERO = 0
_TIFF_PREMULTIPLIED, _TIFF_ALPHA = 1, 2
_RADIANCE_HEAD, _HEAD = 2**16, 1024
# Libraries smooth an edge in sRGB, so it is drawn finer and then averaged as light.
_OVERSAMPLING, _MOST_DRAWN_PIXELS = 4, 4096


def open_picture(stream: BinaryIO, longest: int) -> Header:
    """A drawing or a text gets enough pixels for `longest` along its longer side."""
    drawn = max(longest, min(_OVERSAMPLING * longest, _MOST_DRAWN_PIXELS))
    head = stream.read(_HEAD)
    stream.seek(0)
    if is_svg(head) or head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"%PDF-"):
        draw = partial(draw_svg, needed=longest) if is_svg(head) else draw_pdf
        return Header(drawn, drawn, partial(draw, stream, drawn))
    # Pillow cannot read these, or loses their depth.
    for signatures, opener in (
        (b"PK", partial(_open_arrays, drawn=drawn)),
        (b"v/1\x01", open_exr),
        (b"#?", _open_radiance),
        ((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), _open_tiff),
    ):
        if head.startswith(signatures):
            return opener(stream)
    return Header(*_pillow_image(stream).size, partial(_decode_by_pillow, stream))


def _pillow_image(stream: BinaryIO) -> Image.Image:
    """Our own limit on its size takes the place of Pillow's, which is lower."""
    import pi_heif

    pi_heif.register_heif_opener()
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        return Image.open(stream, formats=_BY_PILLOW)
    except UnidentifiedImageError:
        raise Unreadable(_UNKNOWN) from None
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def _metadata(image: Image.Image, stream: BinaryIO) -> dict[str, Any]:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    profile, space = image.info.get("icc_profile"), tagged_space(image, stream)
    return {"profile": profile, "space": space, "orientation": orientation}


def _decode_by_pillow(stream: BinaryIO) -> Raster:
    import imagecodecs

    _pillow_image(stream).verify()
    image = _pillow_image(stream)
    # Pillow would drop the lower of two bytes, or misread which grey is transparent.
    if image.format == "PNG":
        stream.seek(0)
        return raster_of(imagecodecs.png_decode(stream.read()), **_metadata(image, stream))
    if image.format == "HEIF" and image.info["bit_depth"] > 8:
        return raster_of(_deep_heif(stream), **_metadata(image, stream))
    image.load()
    model = _PILLOW_MODELS.get(image.mode, "rgb")
    mode = {"gray": "L", "rgb": "RGB", "cmyk": "CMYK"}[model] + "A" * image.has_transparency_data

    def rows(chosen: slice) -> np.ndarray:
        strip = image.crop((0, chosen.start, image.width, chosen.stop))
        return np.atleast_3d(np.asarray(strip.convert(mode)))

    rows(slice(0, 1))  # A mode that Pillow cannot convert fails here, as the file's fault.
    return Raster(rows, image.width, image.height, model, **_metadata(image, stream))


def _deep_heif(stream: BinaryIO) -> np.ndarray:
    """Pillow's 8 bits would leave steps in a high dynamic range."""
    import pi_heif

    stream.seek(0)
    return np.array(pi_heif.open_heif(stream, convert_hdr_to_8bit=False))


def _open_tiff(stream: BinaryIO) -> Header:
    import tifffile

    page = tifffile.TiffFile(stream, name="picture").pages.first
    # Pillow knows palettes, YCbCr and Lab.
    decode = partial(_decode_tiff, page)
    if page.photometric not in _TIFF_MODELS:
        decode = partial(_decode_by_pillow, stream)
    return Header(page.imagewidth, page.imagelength * page.imagedepth, decode)


def _decode_tiff(page: Any) -> Raster:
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
    if page.photometric == _TIFF_WHITE_IS_ZERO:
        values[..., 0] = (white or 1) - values[..., 0]
    return raster_of(
        values,
        model,
        white=white,
        is_premultiplied=extra == _TIFF_PREMULTIPLIED,
        profile=page.iccprofile,
        orientation=int(page.tags.valueof("Orientation", 1)),
    )


def _open_radiance(stream: BinaryIO) -> Header:
    import imagecodecs

    head, _, rest = stream.read(_RADIANCE_HEAD).partition(b"\n\n")
    size = re.match(rb"([-+])Y (\d+) ([-+])X (\d+)\n", rest)
    if not size or b"_xyze" in head:
        raise Unreadable("is a kind of Radiance file that cannot be read. Save it as OpenEXR")

    def decode() -> Raster:
        stream.seek(len(head) + 2 + size.end())
        usual = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %b +X %b\n" % (size[2], size[4])
        values = imagecodecs.rgbe_decode(usual + stream.read())
        return raster_of(values[:: 1 if size[1] == b"-" else -1, :: 1 if size[3] == b"+" else -1])

    return Header(int(size[4]), int(size[2]), decode)


def _open_arrays(stream: BinaryIO, drawn: int) -> Header:
    """A text, or what the add-on writes for an image that has no file."""
    path = Path(stream.name)
    shapes = files.shapes_in(path)
    if "text" in shapes:
        return Header(drawn, drawn, lambda: raster_of(typeset(Lettering.read(path), drawn)))
    shape = shapes.get("rgba", ())
    if shape[2:] != (4,):
        raise Unreadable(_UNKNOWN)

    def decode() -> Raster:
        rgba, is_srgb = files.read_arrays(path, "rgba", "is_srgb").values()
        return raster_of(rgba.astype(np.float32, copy=False), is_linear=not is_srgb)

    return Header(shape[1], shape[0], decode)
