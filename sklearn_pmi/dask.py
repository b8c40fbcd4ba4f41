"""Count and transform on a Dask cluster. Needs the ``dask`` extra.

The work runs on the current ``dask.distributed.Client``, or on Dask's default
scheduler if there is none. Each task uses one thread.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from ._corpus import Corpus
from ._corpus_counts import CorpusCounts
from ._count import count_pairs, offsets, pair_work, stack, sum_tables
from ._documents import Document, as_document, forget_columns
from ._drop_counts import drop_counts
from ._sample import Sample, merge_samples
from ._sparse import Rows
from ._threads import Workers, bands
from ._tokenize import batches, warn_if_unspaced
from ._types import Array
from ._validation import import_extra
from ._vectorizer import CooccurrenceVectorizer
from ._vocabulary import Selection, Tally, columns_of, look_up, merge_tallies
from ._window import Window

__all__ = ["fit", "transform"]

_dask = import_extra("dask", "dask")
_FAN_IN = 8  # parts that one task adds up
_BLOCK_ENTRIES = 2**24  # of a block of rows, by the estimate that comes before counting
_MIN_BLOCKS = 4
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
    sample = model.transform([""])
    if sparse.issparse(sample) or isinstance(sample, list):
        raise ValueError(
            "pipeline must give dense rows; end it with a step that pools, such as "
            "PMISVDEmbedder()."
        )
    one_thread = {name: 1 for name in model.get_params() if name.endswith("n_jobs")}
    shared, empty = _share(model.set_params(**one_thread)), np.asarray(sample)[:0]
    chunks = [_dask.delayed(_transform)(part, shared, empty) for part in partitions]
    return arrays.concatenate(
        [arrays.from_delayed(c, (np.nan, empty.shape[1]), meta=empty) for c in chunks]
    )


def _fit(vectorizer: CooccurrenceVectorizer, partitions: list[Any]) -> None:
    tokenizer, window, limits, workers = vectorizer._options()
    shared_tokenizer = _share(tokenizer)

    tallies = [_dask.delayed(_tally)(part, shared_tokenizer) for part in partitions]
    tally, native = _reduce(_merge_tallies, tallies).compute()
    if native:
        warn_if_unspaced(tally.words, tally.counts)
    selection = limits.require(tally)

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
    vectorizer._state = CorpusCounts(selection, window, table, sample)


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
    return list(documents.to_delayed())


def _reduce(function: Callable[..., Any], parts: Sequence[Any], *args: Any) -> Any:
    while len(parts) > 1:
        groups = [parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN)]
        parts = [_dask.delayed(function)(list(group), *args) for group in groups]
    return parts[0]


def _documents(partition: Any) -> Iterator[Any]:
    return map(as_document, partition)


def _tally(partition: Any, tokenizer: _Shared) -> tuple[Tally, bool]:
    with Corpus(tokenizer.value.chunks(_documents(partition), Workers(1))) as corpus:
        return corpus.tally, corpus.native


def _merge_tallies(parts: list[tuple[Tally, bool]]) -> tuple[Tally, bool]:
    tallies, native = zip(*parts, strict=True)
    return merge_tallies(tallies), any(native)


def _count(
    partition: Any, tokenizer: _Shared, shared: _Shared
) -> tuple[Sample | Rows, ...]:
    """Give a partition's sample of documents, and then each block of its table."""
    plan, workers = shared.value, Workers(1)
    with Corpus(tokenizer.value.chunks(_documents(partition), workers)) as corpus:
        numbers = look_up(corpus.tally.words, plan.columns)
        work = np.zeros(len(plan.columns) + 1)
        work[numbers] = pair_work(corpus.tally, plan.window)
        blocks = corpus.blocks(numbers)
        table = count_pairs(blocks, work[:-1], plan.width, plan.window, workers)
        sample = corpus.sample(numbers, len(plan.columns), workers)
    return sample, *(table.copy_of(rows) for rows in plan.blocks)


def _transform(partition: Any, model: _Shared, empty: Array) -> Array:
    documents = list(partition)
    return np.asarray(model.value.transform(documents)) if documents else empty
