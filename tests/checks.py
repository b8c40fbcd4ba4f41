"""Assertions that several test files share."""

import io
import pickle
import tracemalloc

from numpy.testing import assert_allclose, assert_array_equal

from sklearn_pmi import CooccurrenceVectorizer


def assert_same_counts(a, b):
    assert a.terms == b.terms
    assert a.n_documents == b.n_documents
    assert_array_equal(a.term_counts, b.term_counts)
    assert_array_equal(a.document_frequencies, b.document_frequencies)
    assert_allclose(a.cooccurrence.toarray(), b.cooccurrence.toarray(), rtol=1e-6)
    for first, second in zip(a._documents.terms, b._documents.terms, strict=True):
        assert_array_equal(first, second)


def uncut(documents, **params):
    vectorizer = CooccurrenceVectorizer(min_count=1, max_contexts=None, **params)
    return vectorizer.fit(documents).counts_


def our_names(value):
    """List what a pickle of the value takes from this package, less the prefix."""
    names = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            if module.startswith("sklearn_pmi"):
                names.add(f"{module}.{name}".removeprefix("sklearn_pmi."))
            return super().find_class(module, name)

    Reader(io.BytesIO(pickle.dumps(value))).load()
    assert names
    return names


def peak_of(function, *args):
    tracemalloc.start()
    function(*args)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def out_of_memory(*_, **__):
    raise MemoryError
