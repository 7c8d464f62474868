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

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
command -v debootstrap >/dev/null || apt-get install -y -qq debootstrap
MIRROR=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
mkdir -p build
rm -rf "$ROOT"
debootstrap --variant=minbase trixie "$ROOT" "$MIRROR" >/dev/null
chroot "$ROOT" env -u TMPDIR apt-get install -y -qq --no-install-recommends \
    blender python3-numpy python3-requests xvfb xauth >/dev/null
touch "$ROOT/.installed"
