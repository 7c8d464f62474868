import sys
import tomllib
import zipfile

import imagecodecs
import numpy as np
import pytest
import tifffile

from reslrb_core.backend import gpus


def test_the_zip_is_valid_and_named_for_its_platform(blender, extension_zip):
    assert blender("installing.validate", extension_zip) == 0
    system = {"linux": "linux", "darwin": "macos", "win32": "windows"}[sys.platform]
    manifest = tomllib.loads(zipfile.ZipFile(extension_zip).read("blender_manifest.toml").decode())
    (platform,) = manifest["platforms"]
    assert platform.startswith(f"{system}-") and f"-{platform}-" in extension_zip.name


def test_on_linux_the_zip_brings_its_own_llvm_and_the_licences(blender, extension_zip):
    if "linux-x64" not in extension_zip.name:
        pytest.skip("only this platform's zip bundles LLVM")
    answer = blender("installing.device")
    assert "on the GPU" in answer or "user_default/reslrb/reslrb_core/libllvm/libLLVM" in answer
    names = zipfile.ZipFile(extension_zip).namelist()
    assert "reslrb_core/libllvm/licences/libllvm19/LICENSE.TXT" in names


def test_a_zip_for_another_python_names_the_right_one(blender, extension_zip):
    for message in blender("installing.with_wheels_for_another_python"):
        assert f'Install "{extension_zip.name}"' in message and "memory" not in message


def test_another_extension_with_a_mitsuba_that_will_not_do_is_named(blender, tmp_path):
    for message in blender(
        "installing.beside_an_extension_with_a_newer_mitsuba", tmp_path / "a.zip"
    ):
        assert 'the extension "other" has brought 9.0.0' in message
    assert blender("installing.device").startswith("Back end: "), "removing it is the cure"


@pytest.mark.skipif(gpus.find() is not None, reason="this machine has a GPU")
def test_the_device_in_the_preferences_reaches_the_worker(blender):
    for message in blender("installing.with_only_a_gpu"):
        assert "No GPU can be used" in message


def test_the_bundled_decoders_work_with_blenders_numpy(blender, tmp_path):
    """imagecodecs declares NumPy 2, and Blender 4 has 1.26."""
    grey, profile = np.full((4, 4, 3), 2**15, np.uint16), imagecodecs.cms_profile("srgb")
    imagecodecs.imwrite(tmp_path / "deep.png", grey)
    imagecodecs.imwrite(
        tmp_path / "radiance.hdr", np.full((4, 4, 3), 0.214, np.float32), codec="rgbe"
    )
    tifffile.imwrite(tmp_path / "tagged.tif", grey, compression="lzw", iccprofile=profile)
    means = blender("installing.read_in_a_worker", *tmp_path.iterdir())
    assert means == pytest.approx([0.214] * 3, abs=0.003)
