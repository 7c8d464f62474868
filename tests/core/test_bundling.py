"""The LLVM in the zips for Windows and macOS, from made-up packages."""

import pytest
from channels import make_channel

from reslrb_core.backend import llvm
from tools import bundle_llvm

WINDOWS = {
    "libllvm-c19": ({"Library/bin/LLVM-C.dll": b"ZLIB.dll\0MSVCP140.dll\0"}, ["libzlib", "vc"]),
    "libzlib": ({"Library/bin/zlib.dll": b"z", "Library/bin/minizip.dll": b"unused"}, []),
    "vc": ({"Library/bin/msvcp140.dll": b"not ours"}, []),
}
MACOS = {
    "libllvm19": (
        {
            "lib/libLLVM.19.1.dylib": b"@rpath/libLLVM.19.1.dylib\0@rpath/libxml2.2.dylib\0",
            "lib/libLLVM-19.dylib": "libLLVM.19.1.dylib",
        },
        ["libxml2", "__osx >=11.0"],
    ),
    "libxml2": ({"lib/libxml2.2.dylib": b"@rpath/libz.1.dylib\0"}, ["libzlib"]),
    "libzlib": ({"lib/libz.1.3.dylib": b"z", "lib/libz.1.dylib": "libz.1.3.dylib"}, []),
}


@pytest.fixture(autouse=True)
def build_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(bundle_llvm, "ROOT", tmp_path)


@pytest.mark.parametrize(
    ("target", "subdir", "packages", "libraries"),
    [
        ("windows-x64", "win-64", WINDOWS, ["LLVM-C.dll", "zlib.dll"]),
        (
            "macos-arm64",
            "osx-arm64",
            MACOS,
            ["libLLVM.19.1.dylib", "libxml2.2.dylib", "libz.1.dylib"],
        ),
    ],
)
def test_a_bundle_has_what_llvm_loads_and_the_worker_finds_it(
    tmp_path, monkeypatch, target, subdir, packages, libraries
):
    files = bundle_llvm.llvm_files(target, make_channel(tmp_path / "channel", subdir, packages))
    assert [name for name in files if "/" not in name] == libraries
    assert files[libraries[-1]].read_bytes() == b"z" and "licences/libzlib/LICENSE" in files
    assert b"libzlib 19.1 (0): MIT" in files["licences/NOTICE.txt"]

    for name in libraries:
        (tmp_path / name).touch()
    monkeypatch.setattr(llvm, "LLVM_BUNDLE", tmp_path)
    monkeypatch.delenv(llvm.PATH_VARIABLE, raising=False)
    assert next(llvm.candidates()) == str(tmp_path / libraries[0])


@pytest.mark.parametrize(
    ("target", "subdir"), [("windows-x64", "win-64"), ("linux-x64", "linux-64")]
)
def test_a_channel_without_llvm_is_a_reason_to_build_without(tmp_path, target, subdir):
    with pytest.raises(bundle_llvm.NoLlvm, match="libllvm"):
        bundle_llvm.llvm_files(target, make_channel(tmp_path / "channel", subdir, {}))
