#!/bin/sh
# debian_root.sh FOLDER PACKAGES: Debian 13 with these packages, for chroot. As root on Debian.
set -eu

ROOT=$1
shift
if [ -e "$ROOT/.installed" ]; then
    exit 0
fi
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
command -v debootstrap >/dev/null || apt-get install -y -qq debootstrap
MIRROR=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
rm -rf "$ROOT"
mkdir -p "$ROOT"
# debootstrap does not quote its target everywhere, so it gets one without spaces.
unshare --mount sh -c 'mount --bind "$1" /mnt && debootstrap --variant=minbase trixie /mnt "$2"' \
    sh "$ROOT" "$MIRROR" >/dev/null
chroot "$ROOT" env -u TMPDIR apt-get install -y -qq --no-install-recommends "$@" >/dev/null
touch "$ROOT/.installed"
