import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.preprocessing import normalize

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder, pmi_matrix
from sklearn_pmi._linalg.csr import CSRArrays
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi._word_vectors.islands import _find_islands
from sklearn_pmi._word_vectors.svd import truncated_svd


def solve(matrix, k):
    table, workers = CSRArrays.of(sparse.csr_array(matrix)), Workers()
    with workers.serial_blas():
        return truncated_svd(
            table, matrix.shape[1], k, np.random.RandomState(0), workers
        )


def noise(shape, density=0.05):
    rng = np.random.default_rng(0)
    return rng.standard_normal(shape) * (rng.random(shape) < density)


@pytest.mark.parametrize(
    "shape", [(60, 40), (40, 900), (900, 500), (300, 1500), (500, 500)]
)
@pytest.mark.parametrize("k", [1, 7, 40])
def test_a_flat_spectrum_is_right_to_a_thousandth(shape, k):
    matrix = noise(shape, 0.2)
    values, left = solve(matrix, k)
    assert_allclose(values, np.linalg.svd(matrix, compute_uv=False)[:k], rtol=1e-3)
    assert_allclose(left.T @ left, np.eye(k), atol=1e-4)
    assert_allclose(np.linalg.norm(matrix.T @ left, axis=0), values, rtol=1e-3)


@pytest.mark.parametrize("size", [50, 600])
@pytest.mark.parametrize("rank", [0, 1, 5, 20])
def test_a_low_rank_gives_no_more_values_than_it_has(size, rank):
    rng = np.random.default_rng(rank)
    matrix = rng.integers(-3, 4, (size, rank)) @ rng.integers(-3, 4, (rank, size))
    expected = np.linalg.svd(matrix, compute_uv=False)[:rank]
    assert_allclose(solve(matrix, 30)[0], expected, rtol=1e-4)


@pytest.mark.parametrize("n", [30, 400])
def test_tied_values_give_the_same_vectors_every_time(n):
    matrix = np.kron(np.eye(n), [[0, 1], [1, 0]])
    values, left = solve(matrix, 40)
    assert_allclose(values, np.ones(40), rtol=1e-5)
    assert_allclose(left.T @ left, np.eye(40), atol=1e-4)
    assert_array_equal(solve(matrix, 40)[1], left)


def test_more_copies_of_a_value_than_a_block_holds_are_all_found():
    diagonal = np.concatenate([np.full(40, 10.0), np.linspace(5, 1, 960)])
    assert_allclose(solve(np.diag(diagonal), 50)[0], diagonal[:50], rtol=1e-3)


def test_the_largest_entry_of_each_left_vector_is_positive():
    matrix = np.abs(noise((60, 40), 0.3))
    options = {"context": "row", "singular_value_power": 0}
    found = PMISVDEmbedder(5, **options).fit(matrix.T).components_.T
    weights = pmi_matrix(
        matrix,
        pmi="soft",
        context_smoothing=0.9,
        frequency_threshold=5e-5,
        frequency_power=0.25,
    )
    left = np.linalg.svd(weights.toarray())[0][:, :5]
    left *= np.sign(left[np.abs(left).argmax(axis=0), range(5)])
    assert_allclose(found, normalize(left), atol=1e-3)


@pytest.mark.parametrize("context", ["window", "row"])
@pytest.mark.parametrize("most", [1, 30])
def test_each_of_many_groups_that_never_meet_has_vectors_of_its_own(context, most):
    items = np.random.default_rng(0).permutation(1000).reshape(200, 5)
    times = np.random.default_rng(1).integers(1, most + 1, 200)
    X = CooccurrenceVectorizer(min_count=1).fit_transform(
        items.repeat(times, axis=0).tolist()
    )
    vectors = PMISVDEmbedder(20, context=context).fit(X).word_vectors_
    rows = vectors[items.ravel().astype(str).tolist()]
    assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-5)
    cosines, group = rows @ rows.T - np.eye(1000), np.arange(1000) // 5
    assert np.mean(group[cosines.argmax(axis=1)] == group) > 0.9
    assert cosines[group[:, None] != group].max() < 0.95


@pytest.mark.parametrize("n_long", [0, 3, 30])
def test_islands_are_the_groups_of_terms_that_shared_contexts_join(n_long):
    rng = np.random.default_rng(0)
    odds = np.where(np.arange(300) < n_long, 0.03, 0.002)
    held = rng.random((300, 900)) < odds[:, None]
    held = held[held.any(axis=1)]
    labels = _find_islands(CSRArrays.of(sparse.csr_array(held)), 900, Workers())
    expected = connected_components(held @ held.T)[1]
    assert_array_equal(labels[:, None] == labels, expected[:, None] == expected)
