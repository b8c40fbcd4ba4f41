import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from sklearn_pmi._linalg import product as _product
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._linalg.dense import join_rows
from sklearn_pmi._linalg.product_kernel import VARIANTS
from sklearn_pmi._runtime.threads import Workers


@pytest.fixture(params=VARIANTS, autouse=True)
def variant(request, monkeypatch):
    monkeypatch.setattr(_product, "VARIANT", VARIANTS.index(request.param))


@pytest.fixture(params=[np.int32, np.uint16])
def table(request):
    """Rows of every length from 0, long enough for several tiles, and as an array."""
    rng = np.random.default_rng(0)
    dense = np.tril(rng.standard_normal((1200, 400)), -1).astype(np.float32)
    rows = CSRArrays.of(sparse.csr_array(dense))
    return rows._replace(indices=rows.indices.astype(request.param)), dense.astype(
        float
    )


@pytest.mark.parametrize("width", [1, 2, 15, 16, 17, 100])
def test_multiply_equals_numpy(table, width):
    x = np.random.default_rng(1).standard_normal((400, width))
    assert_allclose(_product.multiply(table[0], x, Workers(2)), table[1] @ x, atol=1e-4)


def test_gram_equals_numpy(table):
    rows, dense = table
    x = _product.strip(np.random.default_rng(1).standard_normal((400, 11)))
    product = _product.gram(rows, x, Workers(2))
    assert_allclose(product, dense.T @ dense @ x, atol=1e-2)


def test_joined_rows_equal_stacked_ones_and_can_be_changed():
    rows = np.arange(24.0).reshape(4, 6)[:, ::2]
    joined = join_rows(iter([rows[:1], rows[:0], rows[1:]]), 3)
    joined += 1
    assert joined.dtype == np.float32
    assert joined.tolist() == (rows + 1).tolist()
    assert join_rows([], 3).shape == (0, 3)
