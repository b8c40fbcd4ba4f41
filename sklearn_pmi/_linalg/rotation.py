"""Turn vectors on to the axes of an earlier fit, by orthogonal Procrustes rotation."""

import numpy as np

from .._runtime.threads import Workers, spans
from .._runtime.types import Array
from .product import multiply_dense


def find_rotation(
    vectors: Array, reference: Array, rows: Array, counts: Array | None, name: str
) -> Array:
    """Give the rotation that brings each ``vectors[i]`` nearest to its reference.

    That is ``reference[rows[i]]``; a row past the end means that there is none.
    `name` is the user's word for the reference.
    """
    width = vectors.shape[1]
    if reference.shape[1] != width:
        raise ValueError(
            f"{name} has {reference.shape[1]} components, and these vectors have "
            f"{width}. Fit both with the same n_components."
        )
    shared = np.flatnonzero(rows < len(reference))
    # A small vocabulary spans few axes, so half of its terms are enough.
    needed = min(width, (len(vectors) + 1) // 2)
    if len(shared) < needed:
        raise ValueError(
            f"{name} shares {len(shared)} of these {len(vectors):,} terms, and {width} "
            f"components need at least {needed}. Use an earlier model of "
            "the same kind of text, with the same tokenising options."
        )
    # Documents are mostly frequent words, whose vectors are also the steadiest.
    weights = np.ones(len(vectors)) if counts is None else np.sqrt(counts + 1e-3)
    with Workers().serial_blas():
        moments = np.zeros((width, width))
        for part in spans(len(shared), 8192):
            some = shared[part]
            moments += (vectors[some].T * weights[some]) @ reference[rows[some]]
        left, _, right = np.linalg.svd(moments)
        return np.asarray(left @ right, np.float32)


def rotate(rows: Array, rotation: Array | None, workers: Workers) -> Array:
    """Turn rows, each to the same bits whichever others are beside it."""
    return rows if rotation is None else multiply_dense(rows, rotation, workers)
