#!/bin/sh
# Put Blender's Python module in .venv-blender, using the Python given as $1.
set -eu

if [ -z "$1" ]; then
    echo "bpy needs Python 3.11 or 3.13: set BLENDER_PYTHON. The add-on's tests will skip." >&2
    exit 0
fi
"$1" -m venv .venv-blender
.venv-blender/bin/pip install --quiet --require-hashes -r requirements/blender.lock

# The wheel links to X11 and OpenGL even when it opens no window.
LIBRARIES="libgl1 libegl1 libsm6 libx11-6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1"
if ! .venv-blender/bin/python -c "import bpy" 2>/dev/null; then
    if [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $LIBRARIES
    else
        echo "bpy does not load. On Debian or Ubuntu: sudo apt install $LIBRARIES" >&2
    fi
    .venv-blender/bin/python -c "import bpy"
fi
touch .venv-blender/.installed
