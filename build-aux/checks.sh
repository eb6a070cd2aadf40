# SPDX-License-Identifier: GPL-3.0-or-later
# shellcheck shell=bash disable=SC2034
# For the scripts that check a release. They run in the build directory, and get the tarball's
# name, without its suffix.
set -euo pipefail
unset MAKEFLAGS MFLAGS MAKELEVEL CFLAGS_FOR_TARGET
build=$PWD
package=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
jobs=-j$(nproc)

# check NAME FUNCTION
check() {
    local start=$SECONDS
    set +e
    (
        set -e
        cd "$scratch"
        "$2"
    ) >"$scratch/log" 2>&1
    local status=$?
    set -e
    if [ "$status" -ne 0 ]; then
        tail -n 40 "$scratch/log"
        echo "FAIL: $1"
        exit 1
    fi
    echo "PASS: $1 ($((SECONDS - start)) s)"
}

# unpack DIRECTORY
unpack() {
    mkdir "$1"
    tar -xf "$build/$package.tar.gz" -C "$1" --strip-components=1
}
