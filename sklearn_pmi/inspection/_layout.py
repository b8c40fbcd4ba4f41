"""Place any number of documents in the plane, in about the same time."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.decomposition import TruncatedSVD
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

from .._runtime.types import Array

_LANDMARKS = 1500  # the rows that t-SNE places, which takes most of the time
_WIDTH = 100  # of sparse rows, once they are made dense
_NEIGHBOURS = 6


def lay_out_documents(rows: Any, groups: Array) -> Array:
    """Give each row a point. The groups only see to it that none misses the sample."""
    # By the largest value first, since normalize takes a very short row for zero.
    largest = abs(rows).max(axis=1)
    largest = np.ravel(largest.toarray() if sparse.issparse(largest) else largest)
    rows = sparse.diags_array(1 / np.where(largest, largest, 1).astype(float)) @ rows
    rows = normalize(rows).astype(np.float32)
    if sparse.issparse(rows) and rows.shape[1] > _WIDTH:
        rows = normalize(TruncatedSVD(_WIDTH, random_state=0).fit_transform(rows))
    elif sparse.issparse(rows):
        rows = rows.toarray()
    rng = np.random.default_rng(0)
    order = rng.permutation(len(rows))
    firsts = order[np.unique(groups[order], return_index=True)[1]]
    landmarks = np.unique(rows[np.union1d(order[:_LANDMARKS], firsts)], axis=0)
    if len(landmarks) == 1:
        return np.zeros((len(rows), 2))
    places = _place_landmarks(landmarks)

    k = min(_NEIGHBOURS, len(landmarks))
    index = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(landmarks)
    distances, nearest = index.kneighbors(rows)
    # A neighbour that is far from the nearest on the map would pull a row into a gap.
    reach = KDTree(places).query(places, k)[0][:, -1][nearest[:, :1]]
    apart = np.linalg.norm(places[nearest] - places[nearest[:, :1]], axis=2)
    weights = (apart <= 3 * reach) / (distances**2 + 1e-9)
    points = np.einsum("nk,nkd->nd", weights, places[nearest])
    points /= weights.sum(axis=1, keepdims=True)
    # Rows that no other neighbour holds would hide each other on their landmark.
    blur = reach / 4 * (distances[:, :1] > 1e-3)
    return np.asarray(points + blur * rng.standard_normal(points.shape))


def densest(points: Array) -> Array:
    """Give the point around which the others crowd most. A mean may lie in a gap."""
    sample = points[:: 1 + len(points) // 500]
    radii, _ = KDTree(sample).query(sample, [1 + len(sample) // 4])
    return np.asarray(sample[radii.argmin()])


def _place_landmarks(rows: Array) -> Array:
    """Start from the principal components, and refine by t-SNE if there are enough."""
    rows = np.pad(rows - rows.mean(axis=0), [(0, 0), (0, 1)])
    rows /= abs(rows).max()  # t-SNE crashes where squared distances underflow
    left, values, _ = np.linalg.svd(rows, full_matrices=False)
    start: Array = left[:, :2] * values[:2]
    if len(rows) < 10:
        return start
    tsne = TSNE(
        perplexity=min(30, len(rows) / 4),
        init=start / start[:, 0].std() * 1e-4,
        max_iter=500,
        angle=0.8,
        random_state=0,
    )
    return np.asarray(tsne.fit_transform(rows))
