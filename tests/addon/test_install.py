import sys
import tomllib
import zipfile

import pytest


def test_the_zip_is_valid_small_enough_and_named_for_its_platform(blender, extension_zip):
    assert blender("installing.validate", extension_zip) == 0
    assert extension_zip.stat().st_size < 200e6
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
