from sklearn_pmi.datasets import _prose, load_docstrings

DOCSTRING = """Invert a `scipy.sparse` csr_array, as :func:`numpy.linalg.inv` does.

.. math::
    x = A^{-1}

Notes
-----
It is slow. See https://example.org/inverse

Examples
--------
>>> inv(a)
"""


def test_only_prose_that_hides_the_label_is_kept():
    assert (
        " ".join(_prose(DOCSTRING).split())
        == "Invert a csr array, as does. It is slow. See"
    )


def test_the_corpus_is_distinct_labelled_documents():
    corpus = load_docstrings()
    assert len(set(corpus.data)) == len(corpus.target) > 3000
    assert {"scipy.sparse", "sklearn.metrics"} < set(corpus.target_names)
    assert not any("sklearn." in text or "scipy." in text for text in corpus.data)


def test_changing_one_copy_leaves_the_next_alone():
    texts, labels = load_docstrings(return_X_y=True)
    texts.clear()
    labels[:] = 0
    texts, labels = load_docstrings(return_X_y=True)
    assert texts
    assert labels.any()
