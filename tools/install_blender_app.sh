#!/bin/sh
# For "make test-blender": unless BLENDER names one, put Debian 13's Blender in build/blender-root.
set -eu

ROOT=build/blender-root
if [ -n "${BLENDER:-}" ] || [ -e "$ROOT/.installed" ]; then
    exit 0
fi
if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
    echo "Install xvfb, and set BLENDER to a Blender of 4.2 or later. Or run as root on Debian." >&2
    exit 1
fi

sh tools/debian_root.sh "$ROOT" blender python3-numpy python3-requests xvfb xauth
