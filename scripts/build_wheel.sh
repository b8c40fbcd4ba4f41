#!/bin/sh
# Build a manylinux wheel into dist/, then install it and run the demo with no compiler.
set -eu
cd "$(dirname "$0")/.."
dist=$PWD/dist
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export PIP_DISABLE_PIP_VERSION_CHECK=1

"$PYTHON" -m venv "$work/builder"
"$PYTHON" -m venv "$work/user"
PATH=$work/builder/bin:$PATH
pip install --quiet build auditwheel patchelf
# The wheel is built from an sdist, so that nothing stale in this folder can get into it.
python -m build --outdir "$work/built" > "$work/log" 2>&1 || { cat "$work/log"; exit 1; }
auditwheel repair --strip --wheel-dir "$work/repaired" "$work"/built/*.whl

cd "$work"
PATH=$work/user/bin pip install --quiet --only-binary :all: repaired/*.whl
PATH=$work/user/bin sklearn-pmi demo
mkdir -p "$dist"
cp -v repaired/*.whl "$dist"
