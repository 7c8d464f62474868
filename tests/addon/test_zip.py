"""What the zip holds of other projects: its size, its notices and its decoders."""

import io
import re
import tomllib
import zipfile
from pathlib import PurePosixPath

import numpy as np
import pytest
import tifffile
from packaging.requirements import Requirement

from drawings import svg

# The name of a shared library, without "lib" and without its version or its hash.
LIBRARY = re.compile(r"lib([A-Za-z]+)[^/]*\.(so[.\d]*|dylib|dll)")
# Libraries whose licence stands under their project's name.
PROJECTS = {
    **{"brotlicommon": "brotli", "brotlidec": "brotli", "brotlienc": "brotli"},
    **{"sharpyuv": "webp", "webpdemux": "webp", "webpmux": "webp"},
    **{"jpegxr": "jxrlib", "jxrglue": "jxrlib", "openjp": "openjpeg"},
}


@pytest.fixture(scope="module")
def archive(extension_zip):
    with zipfile.ZipFile(extension_zip) as opened:
        yield opened


def wheels_in(archive):
    for name in archive.namelist():
        if name.endswith(".whl"):
            yield PurePosixPath(name).name, zipfile.ZipFile(io.BytesIO(archive.read(name)))


def test_the_size_and_the_manifest(extension_zip, archive):
    manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    assert extension_zip.stat().st_size <= 155e6
    assert manifest["copyright"] and set(manifest["permissions"]) == {"files", "clipboard"}


def test_every_bundled_part_has_a_notice(archive):
    notices = archive.read("NOTICES.txt").decode()
    files = [name for name in archive.namelist() if "/codecs/" in name]
    for name, wheel in wheels_in(archive):
        package, version = name.split("-")[:2]
        assert f"\n{package.replace('_', '-')} {version}: " in notices
        files += wheel.namelist()
    found = filter(None, (LIBRARY.fullmatch(PurePosixPath(name).name) for name in files))
    libraries = {PROJECTS.get(each[1], each[1]).lower() for each in found}
    assert len(libraries) > 20 and [each for each in libraries if each not in notices.lower()] == []
    for part in ("libheif: LGPL", "libde265: LGPL", "Embree: Apache", "\nusvg ", "\ntiny-skia "):
        assert part in notices
    for words in ("GNU LESSER GENERAL PUBLIC LICENSE", "Apache License", "imagecodecs"):
        assert words in notices


def test_no_wheel_asks_for_a_numpy_that_blender_4_lacks(archive):
    for name, wheel in wheels_in(archive):
        (metadata,) = (each for each in wheel.namelist() if each.endswith(".dist-info/METADATA"))
        for line in re.findall(r"(?m)^Requires-Dist: (numpy.*)", wheel.read(metadata).decode()):
            wanted = Requirement(line.strip())
            assert wanted.marker or "1.26.4" in wanted.specifier, name


def test_the_worker_reads_each_compression_of_tiff_and_an_svg(blender, tmp_path):
    grey = np.full((16, 16, 3), 128, np.uint8)
    kinds = ("packbits", "zlib", "lzma", "zstd", "lerc", "png", "webp")
    for kind in (*kinds, "jpeg", "jpeg2000", "jpegxl", "jpegxr"):
        tifffile.imwrite(tmp_path / f"{kind}.tif", grey, compression=kind)
    light = np.full((16, 16), 0.216, np.float32)
    tifffile.imwrite(tmp_path / "float.tif", light, compression="lzw", predictor=True)
    svg(tmp_path, '<rect width="100" height="100" fill="color(srgb-linear .216 .216 .216)"/>')
    means = blender("installing.read_in_a_worker", *tmp_path.iterdir())
    assert means == pytest.approx([0.216] * 13, abs=0.003)
