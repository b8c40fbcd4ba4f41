"""Count and transform on a Dask cluster. Needs the ``dask`` extra.

The work runs on the current ``dask.distributed.Client``, or on Dask's default
scheduler if there is none. Each task uses one thread.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from ._cooccurrence_vectorizer import CooccurrenceVectorizer
from ._corpus_counts import CorpusCounts
from ._counting.pairs import pair_work
from ._counting.sample import Sample, merge_samples
from ._counting.tables import sum_tables
from ._counting.token_store import TokenStore
from ._counting.totals import Totals, count_store
from ._counting.window import Window
from ._estimator.drop_counts import drop_counts
from ._linalg.csr import CSRArrays, offsets, stack
from ._runtime.extras import import_extra
from ._runtime.threads import Workers, bands
from ._runtime.types import Array
from ._text.containers import forget_columns
from ._text.documents import Document, as_document
from ._text.tokenize import batches, warn_if_unspaced
from ._text.vocabulary import (
    Selection,
    WordCounts,
    columns_of,
    merge_word_counts,
)

__all__ = ["fit", "transform"]

_dask = import_extra("dask", "dask")
_PRINTED_LIST = re.compile(
    r"""[\[({](['"].*['"],?|[-\d., \n]*|.*None.*)[\])}]""", re.DOTALL
)
_FAN_IN = 8  # parts that one task adds up
_BLOCK_ENTRIES = 2**24  # of a block of rows, by the estimate that comes before counting
_MIN_BLOCKS = 4  # so that even a small table is summed by several workers
_PARTITION_SIZE = 2**26  # characters, where we do the partitioning


def fit(vectorizer: CooccurrenceVectorizer, documents: Any) -> CooccurrenceVectorizer:
    """Fit a vectorizer on distributed documents.

    The documents are computed twice, for the vocabulary and for the pairs, so persist
    them if they are costly to make. Each partition's table is cut into blocks of rows,
    and each block is summed by tasks of its own; only the sums come to this process.

    Parameters
    ----------
    vectorizer : CooccurrenceVectorizer
    documents : dask.bag.Bag or dask.dataframe.Series
        Texts or token lists.

    Returns
    -------
    CooccurrenceVectorizer
        `vectorizer` itself, as ``vectorizer.fit`` would leave it, with counts equal
        to float32 rounding.
    """
    if not isinstance(vectorizer, CooccurrenceVectorizer):
        raise TypeError(
            f"vectorizer must be a CooccurrenceVectorizer, not "
            f"{type(vectorizer).__name__}; fit an embedder on its counts_ afterwards."
        )
    with vectorizer._fitting():
        _fit(vectorizer, _partitions(documents))
    return vectorizer


def transform(pipeline: Any, documents: Any) -> Any:
    """Turn distributed documents into a lazy array of document vectors.

    The model goes to each worker once, without its pair counts.

    Parameters
    ----------
    pipeline : transformer
        A fitted transformer from documents to dense rows.
    documents : dask.bag.Bag or dask.dataframe.Series

    Returns
    -------
    dask.array.Array of shape (n_documents, n_components)
        A chunk for each partition. The number of rows is unknown until it is
        computed, or ``compute_chunk_sizes`` is called.
    """
    arrays = import_extra("dask.array", "dask")
    check_is_fitted(pipeline)
    partitions, model = _partitions(documents), drop_counts(pipeline)
    while isinstance(model, FrozenEstimator):  # which would hide the parameters
        model = model.estimator
    sample = model.transform([""])
    if sparse.issparse(sample) or isinstance(sample, list):
        raise ValueError(
            "pipeline must give dense rows; end it with a step that pools, such as "
            "PMISVDEmbedder()."
        )
    one_thread = {name: 1 for name in model.get_params() if name.endswith("n_jobs")}
    model.set_params(**one_thread)
    shared, empty = _share(model), np.asarray(sample)[:0]
    chunks = [_dask.delayed(_transform)(part, shared, empty) for part in partitions]
    return arrays.concatenate(
        [arrays.from_delayed(c, (np.nan, empty.shape[1]), meta=empty) for c in chunks]
    )


def _fit(vectorizer: CooccurrenceVectorizer, partitions: list[Any]) -> None:
    tokenizer, window, options, workers = vectorizer._options()
    shared_tokenizer = _share(tokenizer)

    parts = [_dask.delayed(_word_counts)(part, shared_tokenizer) for part in partitions]
    word_counts, native = _reduce(_merge_word_counts, parts).compute()
    if native:
        warn_if_unspaced(word_counts.words, word_counts.counts)
    selection = options.require(word_counts)

    most = offsets(np.minimum(pair_work(selection.terms, window), selection.n_contexts))
    blocks = bands(most, min(_BLOCK_ENTRIES, most[-1] / _MIN_BLOCKS))
    plan = _share(_Plan(selection, window, blocks))
    count = _dask.delayed(_count, nout=1 + len(blocks))
    counted = [list(count(part, shared_tokenizer, plan)) for part in partitions]
    samples, *by_block = zip(*counted, strict=True)
    sample, *sums = _dask.compute(
        _reduce(merge_samples, samples, len(selection.terms.words), Workers(1)),
        *(_reduce(sum_tables, x, selection.n_contexts, Workers(1)) for x in by_block),
    )
    table = stack(sums, workers)
    forget_columns(vectorizer)
    totals = Totals(selection, window, tokenizer.settings(), table, sample)
    vectorizer._state = CorpusCounts(totals)


class _Plan:
    """What every partition needs to count its pairs."""

    def __init__(self, selection: Selection, window: Window, blocks: list[slice]):
        self.columns = columns_of(selection.terms.words)
        self.width, self.window, self.blocks = selection.n_contexts, window, blocks


class _Shared:
    """Hides a value from Dask, which would search and rebuild its containers."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _share(value: Any) -> Any:
    """Make a value one node of the graph, which each worker then fetches once."""
    return _dask.delayed(_Shared(value), traverse=False)


def _fit_stream(
    vectorizer: CooccurrenceVectorizer, documents: Iterator[Document], address: str
) -> None:
    """Send documents on as they are read, so that workers need no shared disk."""
    vectorizer._options()
    with import_extra("distributed", "dask").Client(address, timeout=10) as client:
        parts = [
            client.scatter([batch], hash=False)[0]
            for batch in batches(documents, _PARTITION_SIZE)
        ]
        try:
            _fit(vectorizer, parts or [[]])
        except CancelledError as error:
            raise ConnectionError(
                f"The cluster at {address} lost a worker that held some of the text, "
                "or was stopped. Run the command again."
            ) from error


def _partitions(documents: Any) -> list[Any]:
    if not hasattr(documents, "npartitions") or getattr(documents, "ndim", 1) != 1:
        raise TypeError(
            f"documents must be a Dask bag or Series, not {type(documents).__name__}; "
            "select the text column, or use dask.bag.from_sequence."
        )
    if not hasattr(documents, "ndim"):
        # A bag's partition may be a generator, which cannot go between workers.
        documents = documents.map_partitions(_as_list)
    return list(documents.to_delayed())


def _as_list(partition: Any) -> list[Any]:
    return list(partition)


def _reduce(function: Callable[..., Any], parts: Sequence[Any], *args: Any) -> Any:
    while len(parts) > 1:
        groups = [parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN)]
        parts = [_dask.delayed(function)(list(group), *args) for group in groups]
    return parts[0]


def _documents(partition: Any) -> Iterator[Any]:
    if getattr(partition, "dtype", None) == "string":
        first = list(partition.dropna().head(100))
        if all(map(_PRINTED_LIST.fullmatch, first)) and any(len(x) > 4 for x in first):
            raise ValueError(
                f"Dask has turned lists of tokens into strings, such as "
                f"{max(first, key=len)[:60]}. Make the Series under dask.config.set("
                "{'dataframe.convert-string': False}), or use a bag."
            )
    return map(as_document, partition)


def _word_counts(partition: Any, tokenizer: _Shared) -> tuple[WordCounts, bool]:
    with TokenStore(tokenizer.value.chunks(_documents(partition), Workers(1))) as store:
        return store.word_counts, store.native


def _merge_word_counts(parts: list[tuple[WordCounts, bool]]) -> tuple[WordCounts, bool]:
    counts, native = zip(*parts, strict=True)
    return merge_word_counts(counts), any(native)


def _count(
    partition: Any, tokenizer: _Shared, shared: _Shared
) -> tuple[Sample | CSRArrays, ...]:
    """Give a partition's sample of documents, and then each block of its table."""
    plan, workers = shared.value, Workers(1)
    with TokenStore(tokenizer.value.chunks(_documents(partition), workers)) as store:
        table, sample = count_store(
            store, plan.columns, plan.width, plan.window, workers
        )
    return sample, *(table.copy_of(rows) for rows in plan.blocks)


def _transform(partition: Any, model: _Shared, empty: Array) -> Array:
    documents = list(_documents(partition))
    return np.asarray(model.value.transform(documents)) if documents else empty
