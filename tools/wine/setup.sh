#!/bin/sh
# For "make test-windows": puts Wine and two Windows Pythons in build/wine. As root on Debian.
# "core" has the project and its wheels. "blender" has bpy and no Mitsuba.
set -eu

if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo '"make test-windows" installs Wine in a chroot. Run it as root on Debian.' >&2
    exit 1
fi
BASE=build/wine PYTHON=.venv/bin/python
enter() { sh tools/wine/enter.sh "$@"; }

sh tools/debian_root.sh $BASE/root wine wine64 wine64-tools libwine-dev gcc g++ libc6-dev libllvm19
for name in core blender; do
    rm -rf "$BASE/$name"
    $PYTHON -m tools.wine.windows_python "$BASE/$name"
done
$PYTHON tools/wheels.py dev windows-x64 3.11 $BASE/core/Lib/site-packages \
    mitsuba drjit numpy pillow imagecodecs tifffile tqdm colorama \
    pytest iniconfig packaging pluggy pygments hypothesis sortedcontainers \
    trimesh networkx scipy lxml pypng shapely vl-convert-python pypdf coloraide ezdxf fonttools pyparsing \
    typing-extensions openexr pi-heif pypdfium2 resvg-py font-source-sans-pro
$PYTHON tools/wheels.py blender windows-x64 3.11 $BASE/blender/Lib/site-packages
# Relative, since Python 3.11 reads this file in the ANSI code page.
echo ../../../../.. > $BASE/core/Lib/site-packages/reslrb.pth

rm -rf $BASE/bridge
mkdir $BASE/bridge
cp tools/wine/llvm_bridge.c tools/wine/build_bridge.sh $BASE/bridge
enter env --chdir=$BASE/bridge sh build_bridge.sh ../core/Lib/site-packages/drjit/drjit-core.dll
cp $BASE/bridge/LLVM-C.dll $BASE/core/Library/bin

enter sh -c 'wineboot --init && wineserver --wait' </dev/null >/dev/null 2>&1
touch $BASE/.installed
