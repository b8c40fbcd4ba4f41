"""Each platform gets its vector code, and all of it rounds a column alike."""

import os
import platform
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_pmi._linalg import product
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._linalg.product_kernel import VARIANTS
from sklearn_pmi._runtime.threads import Workers


@pytest.mark.skipif(np.__version__ < "1.25", reason="NumPy does not list them")
def test_the_kernels_use_the_instruction_sets_that_numpy_finds():
    found = set(np.show_config("dicts")["SIMD Extensions"].get("found", []))
    machine = platform.machine().lower()
    if "SKLEARN_PMI_PLAIN_C" in os.environ.get("CFLAGS", ""):
        assert VARIANTS == ["plain"]
    elif machine in ("aarch64", "arm64"):
        assert VARIANTS == ["neon"]
    elif machine in ("x86_64", "amd64"):
        assert VARIANTS[0] == "sse2"
        assert ("avx2" in VARIANTS) == bool(found & {"AVX2", "X86_V3"})
        if found & {"AVX512F", "X86_V4"} and sys.platform == "linux":
            assert VARIANTS[-1] == "avx512"
    else:
        assert VARIANTS == ["plain"]


@pytest.mark.parametrize("name", VARIANTS)
def test_a_column_is_rounded_alike_alone_and_in_a_strip(name, monkeypatch):
    monkeypatch.setattr(product, "VARIANT", VARIANTS.index(name))
    rng = np.random.default_rng(0)
    table = CSRArrays.of(sparse.csr_array(np.tril(rng.random((50, 50), np.float32))))
    x = rng.standard_normal((50, product.STRIP))
    alone = product.multiply(table, x[:, :1], Workers(1))
    assert_array_equal(alone, product.multiply(table, x, Workers(1))[:, :1])
