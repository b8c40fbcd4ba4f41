#!/usr/bin/env bash
# Build the package for another platform's Python, and install it there with pytest.
# Usage, on Linux x86-64: scripts/cross_build.sh arm|windows
# Afterwards, build/emulate/<platform>/run starts that Python under qemu or Wine.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$1
version=3.12
host=$PWD/build/emulate/host     # a native Python, to build and to install with
guest=$PWD/build/emulate/$target # the other platform's Python

require() { # a file or a program, and where it comes from
    test -e "$1" || command -v "$1" > /dev/null || { echo "$1 is missing: $2" >&2; exit 1; }
}

create_python() { # in a folder, for a platform
    test -d "$1/conda-meta" || micromamba create --quiet --yes --prefix "$1" \
        --channel conda-forge --platform "$2" python=$version pip
}

require micromamba "install it as its documentation says"
case $target in
arm)
    export CC=aarch64-linux-gnu-gcc
    system=/usr/aarch64-linux-gnu
    for needed in $CC qemu-aarch64 $system/{include/stdio.h,lib/libstdc++.so.6}; do
        require "$needed" "apt-get install qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross libstdc++6-arm64-cross"
    done
    create_python "$guest" linux-aarch64
    site=$guest/lib/python$version/site-packages
    wheels=(--platform=manylinux_2_{17..28}_aarch64)
    export CPPFLAGS="-I$guest/include/python$version" SETUPTOOLS_EXT_SUFFIX=.so
    libraries=()

    # Through -0, this script becomes sys.executable, so child processes are emulated too.
    # qemu's default processor has SME, on which NumPy warns falsely in every matrix product.
    launch="exec qemu-aarch64 -cpu neoverse-n1 -L $system -0 '$guest/run' '$guest/bin/python'"
    ;;
windows)
    export CC=x86_64-w64-mingw32-gcc
    for needed in $CC wine; do
        require "$needed" "apt-get install wine wine64 gcc-mingw-w64-x86-64-win32"
    done
    create_python "$guest" win-64
    site=$guest/Lib/site-packages
    # NumPy 1 finds more faults, as its default integer has 32 bits on Windows. The newest
    # pyarrow refuses it. pip cannot tell from here that Windows needs the last two.
    wheels=(--platform=win_amd64 "numpy<2" "pyarrow<21" colorama tzdata)
    export CPPFLAGS="-I$guest/include" SETUPTOOLS_EXT_SUFFIX=.pyd
    libraries=(--library-dirs "$guest/libs" --libraries "python${version/./}")

    # Wine's own C runtime lacks functions that NumPy calls, and Python hangs on its WMI.
    wine="env WINEPREFIX='$guest/wine' WINEDEBUG=-all WINEDLLOVERRIDES='ucrtbase=n,b;wbemprox=d' wine"
    launch="test -d '$guest/wine' || $wine winecfg -v win10
exec $wine '$guest/python.exe'"
    ;;
*)
    echo "The platform must be arm or windows, not $target." >&2
    exit 1
    ;;
esac

create_python "$host" linux-64
export PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
listed() { # in pyproject.toml, one to a line
    "$host/bin/python" -c "import sys, tomllib
print(*tomllib.load(sys.stdin.buffer)['$1']['$2'], sep='\n')" < pyproject.toml
}
needs=$(listed project dependencies && listed dependency-groups platform-tests)
if ! cmp --silent - "$guest/needs.txt" <<< "$needs"; then
    "$host/bin/pip" install --quiet --requirement <(listed build-system requires)
    rm -rf "$site"
    "$host/bin/pip" install --quiet --only-binary :all: --target "$site" \
        --requirement <(echo "$needs") "${wheels[@]}"
    echo "$needs" > "$guest/needs.txt"
fi

if test "$target" = windows; then # Wine lacks this call, and shutil can do without it.
    echo "import _winapi; vars(_winapi).pop('CopyFile2', None)" > "$site/wine.pth"
fi

rm -rf "$site/sklearn_pmi"
CFLAGS="-fwrapv -DNDEBUG" LDSHARED="$CC -shared" "$host/bin/python" setup.py --quiet \
    build --build-lib "$site" --build-temp "$guest/objects" build_ext "${libraries[@]}"

# Without its bytecode, an emulated Python is very slow to start.
printf '#!/bin/sh\nunset PYTHONDONTWRITEBYTECODE\n%s "$@"\n' "$launch" > "$guest/run"
chmod +x "$guest/run"
