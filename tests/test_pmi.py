import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from sklearn_pmi import PMISVDEmbedder, pmi_matrix


@pytest.mark.parametrize("pmi", ["raw", "positive", "soft"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"shift": 3, "context_smoothing": 0.75},
        {"context_smoothing": 0},
        {"frequency_threshold": 0.04, "frequency_power": 0.5},
    ],
)
def test_pmi_equals_naive_code(pmi, options):
    table = np.random.default_rng(0).poisson(0.8, (30, 17)).astype(float)
    table[4] = table[:, 9] = 0
    found = pmi_matrix(sparse.coo_matrix(table), pmi=pmi, **options)
    assert_allclose(
        found.toarray(), reference.pmi(table, pmi=pmi, **options), atol=1e-12
    )


def test_totals_are_summed_in_float64():
    table = np.ones((2, 1001), np.float32)
    table[0, 0] = 2**25
    assert_allclose(pmi_matrix(table).toarray(), reference.pmi(table.astype(float)))


def test_duplicates_and_stored_zeros_are_read_as_scipy_does_and_left_alone():
    table = sparse.csr_array(([1.0, 2, 0, 3], [1, 1, 0, 0], [0, 3, 4]), shape=(2, 2))
    assert_allclose(pmi_matrix(table).toarray(), np.log([[1, 2], [2, 1]]))
    assert_array_equal(table.data, [1, 2, 0, 3])


@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_what_is_no_count_is_refused(value):
    with pytest.raises(ValueError, match=r"Negative|NaN|infinity"):
        pmi_matrix([[1, value]])


@pytest.mark.parametrize(
    ("form", "array", "value"),
    [
        ("csr", "indices", 10**6),
        ("csr", "indices", -1),
        ("csr", "indptr", 10**6),
        ("csc", "indices", 3),
        ("csc", "indptr", -5),
        ("coo", "col", 10**6),
        ("bsr", "indices", 10**6),
    ],
)
def test_a_malformed_matrix_never_reaches_a_kernel(form, array, value):
    table = sparse.csr_array(np.eye(3)).asformat(form)
    getattr(table, array)[1] = value
    embedder = PMISVDEmbedder(2, context="row").fit(np.eye(3))
    for use in (pmi_matrix, embedder.fit, embedder.transform):
        with pytest.raises(ValueError, match="malformed"):
            use(table)
