#!/bin/sh
# Install the last commit from a wheel, an sdist and a git URL, and use it as a user would.
set -eu
source=$(pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export PIP_DISABLE_PIP_VERSION_CHECK=1

git clone --quiet "$source" clone
"$PYTHON" -m venv builder
builder/bin/pip install --quiet build
builder/bin/python -m build --outdir dist clone > build.log 2>&1 || { cat build.log; exit 1; }
"$PYTHON" -m zipfile --list dist/*.whl | grep -q sklearn_pmi/py.typed

for package in dist/*.whl dist/*.tar.gz "git+file://$source"; do
    echo "== $package"
    "$PYTHON" -m venv --clear user
    user/bin/pip install --quiet "$package"
    user/bin/pip check
    user/bin/sklearn-pmi demo
    user/bin/python -m doctest -o ELLIPSIS -o NORMALIZE_WHITESPACE clone/README.md
    user/bin/python -c "import sklearn_pmi.dask" 2>&1 | grep -F 'pip install ".[dask]"'
    user/bin/sklearn-pmi plot v.npz word -o v.png 2>&1 | grep -F 'pip install ".[plot]"'
done
echo "All three installs work."
