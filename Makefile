# Each target sets up what it needs. Python and a C compiler are all that it assumes.
PYTHON ?= python3
DATA ?= data
FUZZ_MINUTES ?= 5
BIN := .venv/bin
SOURCES := pyproject.toml setup.py $(wildcard sklearn_pmi/*/*.pyx sklearn_pmi/*/*.px[di] sklearn_pmi/*/*.h)
# Every run-time dependency, pinned to its lower bound.
OLDEST := $(shell sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\)",/\1==\2/p' pyproject.toml)
# On the tests' small tables, processes pay and BLAS threads do not.
in-parallel = OMP_NUM_THREADS=1 $(1)/pytest --numprocesses=logical --maxprocesses=4 --dist=worksteal
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: demo test docs bench wheels check-dist sanitize fuzz build-sanitized clean
.PHONY: test-peers test-blas test-plain-c test-oldest test-newest test-arm test-windows
.PHONY: test-browser

demo: .venv/with-nothing
	$(BIN)/sklearn-pmi demo

test: .venv/with-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(call in-parallel,$(BIN))

docs: .venv/with-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/html

bench: .venv/with-bench
	$(BIN)/python benchmarks/speed.py $(DATA) $(if $(ONLY),--only $(ONLY))

# With skops, MLflow, skrub, SHAP, model2vec and sentence-transformers, which are large.
test-peers:
	test -d build/peers || $(PYTHON) -m venv build/peers
	build/peers/bin/pip install --quiet ".[peers]"
	build/peers/bin/pytest tests/peers

# The ONNX export under onnxruntime's JavaScript package, in Node.js and in Chromium.
test-browser: .venv/with-test
	cd examples/browser && npm install --no-audit --no-fund --no-package-lock
	$(BIN)/python examples/browser/train.py
	cd examples/browser && npm test

wheels:
	PYTHON=$(PYTHON) scripts/build_wheel.sh

# Under qemu and Wine. -P keeps the sources, which lack these kernels, off the path.
# Under Wine, Python cannot start with its output in a file, so it gets a pipe.
test-arm test-windows: test-%:
	scripts/cross_build.sh $*
	bash -o pipefail -c 'build/emulate/$*/run -P -m pytest -c scripts/platform_tests.ini \
		--rootdir . tests $($@-options) 2>&1 | cat'
# qemu 7.2 itself aborts when the forked child of a threaded process starts a thread.
test-arm-options := --deselect tests/test_threads.py::test_a_forked_child_can_fit_after_its_parent

check-dist:
	PYTHON=$(PYTHON) sh tests/check_dist.sh

# The tests of the kernels and the file readers, on a build that checks every access.
sanitize: build-sanitized
	$(sanitized-pytest) $(sanitize-tests)

# Rounds of new random inputs, until the time is up.
fuzz: build-sanitized
	end=$$(($$(date +%s) + 60 * $(FUZZ_MINUTES))); while test $$(date +%s) -lt $$end; do \
		$(sanitized-pytest) $(fuzz-tests) || exit 1; done

build-sanitized: .venv/with-test
	CFLAGS="$(SANITIZERS) -fno-wrapv" LDFLAGS="$(SANITIZERS)" $(call install-apart,sanitize)

sanitized-pytest = PYTHONPATH=build/sanitize ASAN_OPTIONS=detect_leaks=0 PYTHONMALLOC=malloc \
	LD_PRELOAD="$$($(CC) -print-file-name=libasan.so) $$($(CC) -print-file-name=libstdc++.so)" \
	$(BIN)/pytest --capture=sys
sanitize-tests := $(wildcard $(patsubst %,tests/test_%.py,*kernel* *solver* tokenize *vectorizer \
	batches corpus_counts pmi product instruction_sets large_tables svd spelling embedder \
	averager phrases archive compress distill))
fuzz-tests := -m hypothesis --hypothesis-profile=fuzz \
	$(patsubst %,tests/test_%.py,tokenize vector_files archive)

# The tests on the C that other compilers get.
test-plain-c: .venv/with-test
	CFLAGS="-DSKLEARN_PMI_PLAIN_C" $(call install-apart,plain-c)
	CFLAGS="-DSKLEARN_PMI_PLAIN_C" PYTHONPATH=build/plain-c $(BIN)/pytest $(sanitize-tests)

# For example: make test-oldest PYTHON=python3.10
# The newest pyarrow refuses NumPy 1, but does not say so to pip.
test-oldest:
	$(PYTHON) -m venv --clear build/$@
	build/$@/bin/pip install --quiet ".[test]" $(OLDEST) "pyarrow<21"
	$(call in-parallel,build/$@/bin) tests docs README.md

# For example: make test-newest PYTHON=python3.13
# skl2onnx holds scikit-learn back, so the tests that need it run before the upgrade.
need-skl2onnx := onnx or shipping
test-newest:
	$(PYTHON) -c 'import sys; assert sys.version_info >= (3, 12), "The newest NumPy needs a newer PYTHON."'
	$(PYTHON) -m venv --clear build/$@
	build/$@/bin/pip install --quiet ".[test]"
	build/$@/bin/pip install --quiet --upgrade numpy scipy pandas
	$(call in-parallel,build/$@/bin) tests docs README.md -k "$(need-skl2onnx)"
	build/$@/bin/pip install --quiet --upgrade scikit-learn
	$(call in-parallel,build/$@/bin) tests docs README.md -k "not ($(need-skl2onnx))" \
		--ignore-glob='tests/test_onnx*'

# The tests of threads on conda-forge's MKL and OpenMP OpenBLAS. Needs micromamba.
test-blas: test-blas-mkl test-blas-openmp
blas-mkl := "libblas=*=*mkl"
blas-openmp := "libblas=*=*openblas" "libopenblas=*=*openmp*"
test-blas-%:
	micromamba create --quiet --yes --prefix $(CURDIR)/build/$@ --channel conda-forge \
		python=3.12 pip numpy scipy scikit-learn $(blas-$*)
	build/$@/bin/pip install --quiet . pytest hypothesis
	build/$@/bin/pytest tests/test_threads.py

clean:
	rm -rf .venv build dist *.egg-info sklearn_pmi/*/*.so

install-apart = sh -c 'rm -rf build/$(1) build/lib.* build/temp.* && \
	$(BIN)/pip install --quiet --no-deps --target build/$(1) . && rm -rf build/lib.* build/temp.*'

$(BIN)/pip:
	$(PYTHON) -m venv .venv

extras-test := [test,lint]
extras-docs := [docs]
extras-bench := [bench]
.venv/with-%: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".$(extras-$*)"
	touch $@
