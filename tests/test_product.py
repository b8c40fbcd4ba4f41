import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from sklearn_pmi._linalg import product as _product
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._linalg.dense import join_rows
from sklearn_pmi._linalg.product_kernel import VARIANTS
from sklearn_pmi._linalg.rounded import RoundedTable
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
    image, product = _product.gram(rows, x, Workers(2))
    assert_allclose(image, dense @ x, atol=1e-4)
    assert_allclose(product, dense.T @ dense @ x, atol=1e-2)


@pytest.mark.parametrize("index", [np.int32, np.uint16])
@pytest.mark.parametrize("n_rows", [5, 64, 3001])
@pytest.mark.parametrize("density", [0, 0.1, 1])
def test_the_gram_of_a_rounded_table_equals_numpy(index, n_rows, density):
    rng = np.random.default_rng(0)
    odds = density * 3e4 / np.outer(np.arange(n_rows) / 4 + 1, np.arange(1, 701))
    dense = rng.standard_normal(odds.shape) * (rng.random(odds.shape) < odds)
    dense[3] = 0
    rows = CSRArrays.of(sparse.csr_array(dense))
    rows = rows._replace(indices=rows.indices.astype(index))
    rounded = RoundedTable.like(rows)
    for band in rounded.bands(50_000):
        rounded.put(band, rows.view_of(band))
    assert bool(rounded.heads.size) == (density > 0 and n_rows > 5)

    steps = np.abs(dense).max(axis=1, keepdims=True) / 127 + 1e-300
    # Either way is right for the few values that are all but half way between steps.
    expected, x = (dense / steps).round() * steps, rng.standard_normal((700, 16)) / 30
    image, product = _product.gram(rounded, _product.strip(x), Workers(2))
    assert np.mean(np.abs(image - expected @ x) > 1e-5) < 0.01
    assert_allclose(image, expected @ x, atol=1e-2)
    assert_allclose(product, expected.T @ image, atol=0.1, rtol=1e-4)


def test_joined_rows_equal_stacked_ones_and_can_be_changed():
    rows = np.arange(24.0).reshape(4, 6)[:, ::2]
    joined = join_rows(iter([rows[:1], rows[:0], rows[1:]]), 3)
    joined += 1
    assert joined.dtype == np.float32
    assert joined.tolist() == (rows + 1).tolist()
    assert join_rows([], 3).shape == (0, 3)
