#!/bin/sh
# Runs a command in the root that setup.sh makes, where the checkout has the same path as here.
# The Windows user's name, and so TEMP, has letters beyond the ANSI code page.
set -eu

cd "$(dirname "$0")/../.."
HERE=$(pwd -P)
mkdir -p "build/wine/root$HERE"
exec unshare --mount sh -c '
    set -e
    HERE=$1 ROOT=$1/build/wine/root
    shift
    mount --bind "$HERE" "$ROOT$HERE"
    mount --rbind /dev "$ROOT/dev"
    mount --rbind /sys "$ROOT/sys"
    mount -t proc proc "$ROOT/proc"
    exec chroot "$ROOT" env --ignore-environment --chdir="$HERE" PATH=/usr/bin LC_ALL=C.UTF-8 \
        HOME=/root USER="Łukasz 光" XDG_RUNTIME_DIR=/tmp WINEPREFIX="$HERE/build/wine/prefix" \
        WINEDEBUG=-all WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=;ucrtbase=n,b" "$@"
' sh "$HERE" "$@"
