"""Count and transform on a Dask cluster. Needs the ``dask`` extra.

The work runs on the current ``dask.distributed.Client``, or on Dask's default
scheduler if there is none. Each task uses one thread.
"""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import chain, compress, islice
from typing import Any, TypeVar

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.utils.validation import check_is_fitted

from ._cooccurrence_vectorizer import CooccurrenceVectorizer
from ._corpus_counts import CorpusCounts
from ._counting.pairs import pair_work
from ._counting.sample import Sample, merge_samples
from ._counting.tables import sum_tables
from ._counting.token_store import TokenStore, with_repeats
from ._counting.totals import Totals, count_store
from ._counting.window import Window
from ._estimator.drop_counts import drop_counts
from ._estimator.recipe import Recipe
from ._features.terms import TermRule
from ._linalg.csr import CSRArrays, offsets, stack
from ._pmi_vectorizer import PMIVectorizer
from ._runtime.extras import import_extra
from ._runtime.threads import Workers, bands
from ._runtime.types import Array
from ._text.containers import read_documents, row_labels_of
from ._text.distinct import Distinct
from ._text.documents import Document, as_document
from ._text.numbering_kernel import hash_documents
from ._text.tokenize import Tokenizer, batches
from ._text.vocabulary import (
    VocabularyOptions,
    WordCounts,
    merge_word_counts,
)

__all__ = ["fit", "transform"]

Vectorizer = TypeVar("Vectorizer", CooccurrenceVectorizer, PMIVectorizer)

_dask = import_extra("dask", "dask")
_NUMBER = r"(-?\d[\d.]*|None|nan)"
_ITEMS = (
    r"""(None, |nan, )*(['"].*(['"]|None|nan)"""  # strings
    r"|np\.\w+\(.*"  # NumPy's scalars
    rf"|{_NUMBER}(,?\s+{_NUMBER})*)"
)
_PRINTED_LIST = re.compile(
    rf"(\[|{{|\((?=\)|.*,[ )]))\s*({_ITEMS},?\s*)?[\])}}]"  # a tuple has a comma
    r"|(<\w+Array>|array\()\s*\[.*",  # as pandas and NumPy print an array
    re.DOTALL,
)
_FIRST = 100  # documents of a partition, which show what it holds
_FAN_IN = 8  # parts that one task adds up
_BLOCK_ENTRIES = 2**24  # of a block of rows, by the estimate that comes before counting
_MIN_BLOCKS = 4  # so that even a small table is summed by several workers
_PARTITION_SIZE = 2**26  # characters, where we do the partitioning


def fit(vectorizer: Vectorizer, documents: Any) -> Vectorizer:
    """Fit a vectorizer on distributed documents, and return it.

    It is left as its own ``fit`` would leave it, with counts equal to float32 rounding.

    The documents are computed twice, for the vocabulary and for the pairs, so persist
    them if they are costly to make. For a :class:`~sklearn_pmi.PMIVectorizer` they are
    computed once more, to find the repeats by a shuffle of their hashes. Each
    partition's table is cut into blocks of rows, and each block is summed by tasks of
    its own. Only the sums come to this process, and never the text.

    Parameters
    ----------
    vectorizer : CooccurrenceVectorizer or PMIVectorizer
    documents : dask.bag.Bag or dask.dataframe.Series
        Texts or token lists.
    """
    if isinstance(vectorizer, PMIVectorizer):
        with vectorizer._drafting() as draft:
            _fit_features(draft, _partitions(documents))
            name = getattr(documents, "ndim", None) and documents.name  # of a Series
            draft._column_name = name if isinstance(name, str) and name else None
    elif isinstance(vectorizer, CooccurrenceVectorizer):
        with vectorizer._fitting():
            _fit(vectorizer, _partitions(documents))
    else:
        raise TypeError(
            "vectorizer must be a CooccurrenceVectorizer or a PMIVectorizer, not "
            f"{type(vectorizer).__name__}. Fit an embedder on the counts_ of the "
            "first; give the second as `pretrained` to a TargetPMIVectorizer, and fit "
            "that on a sample."
        )
    return vectorizer


def transform(pipeline: Any, documents: Any) -> Any:
    """Turn distributed documents into document vectors, lazily.

    The model goes to each worker once, without its pair counts.

    Parameters
    ----------
    pipeline : transformer
        A fitted transformer from documents to dense rows.
    documents : dask.bag.Bag or dask.dataframe.Series

    Returns
    -------
    dask.dataframe.DataFrame or dask.array.Array of shape (n_documents, n_components)
        A Series gives a frame with its index and partitions. After a shuffle, Dask
        keeps rows in no fixed order, so add their labels before you compute it, as in
        ``rows.assign(label=table.label)``. A bag gives an array, in order, whose number
        of rows is unknown until it is computed.
    """
    check_is_fitted(pipeline)
    _check_distributed(documents)
    model = drop_counts(pipeline)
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
    if hasattr(documents, "ndim"):
        names = _feature_names(model, empty.shape[1])
        meta = dict.fromkeys(names, empty.dtype)
        return documents.map_partitions(_as_frame, shared, empty, names, meta=meta)
    arrays, task = import_extra("dask.array", "dask"), _dask.delayed(_transform)
    chunks = [task(part, shared, empty) for part in _partitions(documents)]
    return arrays.concatenate(
        [arrays.from_delayed(c, (np.nan, empty.shape[1]), meta=empty) for c in chunks]
    )


def _fit(vectorizer: CooccurrenceVectorizer, partitions: list[Any]) -> None:
    totals = _totals(vectorizer, partitions, *vectorizer._options())
    vectorizer._keep(CorpusCounts(totals))


def _fit_features(vectorizer: PMIVectorizer, partitions: list[Any]) -> None:
    recipe = Recipe.of(vectorizer)
    tally, partitions = _without_repeats(partitions, recipe.tokenizer)
    rule = recipe.rule(tally)
    options = recipe.tokenizer, recipe.window, rule, recipe.workers
    vectorizer._keep(recipe.learn(_totals(vectorizer, partitions, *options), rule))


def _without_repeats(
    partitions: list[Any], tokenizer: Tokenizer
) -> tuple[WordCounts, list[Any]]:
    """Count the words of all rows; and leave each document to the first part with it.

    The hashes of the documents are shuffled into buckets, and the text stays put.
    """
    n_buckets, shared = math.isqrt(len(partitions)), _share(tokenizer)
    survey = _dask.delayed(_survey, nout=1 + n_buckets)
    surveys = [list(survey(part, shared, n_buckets)) for part in partitions]
    tallies, *by_bucket = zip(*surveys, strict=True)
    settle = _dask.delayed(_first_holders, nout=len(partitions))
    by_part = zip(*(settle(list(bucket)) for bucket in by_bucket), strict=True)
    owned = [_dask.delayed(np.concatenate)(list(keys)) for keys in by_part]
    tally, *owned = _dask.persist(_reduce(merge_word_counts, tallies), *owned)
    return tally.compute(), list(map(_dask.delayed(_owned), partitions, owned))


def _totals(
    vectorizer: CooccurrenceVectorizer | PMIVectorizer,
    partitions: list[Any],
    tokenizer: Tokenizer,
    window: Window,
    rule: VocabularyOptions | TermRule,
    workers: Workers,
) -> Totals:
    """Count the words, choose the terms by a rule, and count their pairs."""
    shared, spaced = _share(tokenizer), isinstance(vectorizer, CooccurrenceVectorizer)
    count = _dask.delayed(_word_counts, nout=2)
    parts, firsts = zip(*(count(x, shared, spaced) for x in partitions), strict=True)
    words, *firsts = _dask.compute(_reduce(merge_word_counts, parts), *firsts)
    # This records the kind of input on the vectorizer, as fit does.
    read_documents(vectorizer, chain.from_iterable(firsts), reset=True)
    selection = rule.require(words)

    most = offsets(np.minimum(pair_work(selection.terms, window), selection.n_contexts))
    blocks = bands(most, min(_BLOCK_ENTRIES, most[-1] / _MIN_BLOCKS))
    plan = _share((selection.terms.words, selection.n_contexts, window, blocks))
    count = _dask.delayed(_count, nout=1 + len(blocks))
    counted = [list(count(part, shared, plan)) for part in partitions]
    samples, *by_block = zip(*counted, strict=True)
    sample, *sums = _dask.compute(
        _reduce(merge_samples, samples, len(selection.terms.words), Workers(1)),
        *(_reduce(sum_tables, x, selection.n_contexts, Workers(1)) for x in by_block),
    )
    return Totals(selection, window, tokenizer.settings(), stack(sums, workers), sample)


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


def _check_distributed(documents: Any) -> None:
    if not hasattr(documents, "npartitions") or getattr(documents, "ndim", 1) != 1:
        raise TypeError(
            f"documents must be a Dask bag or Series, not {type(documents).__name__}; "
            "select the text column, or use dask.bag.from_sequence."
        )


def _partitions(documents: Any) -> list[Any]:
    _check_distributed(documents)
    if not hasattr(documents, "ndim"):
        # A bag's partition may be a generator, which cannot go between workers.
        documents = documents.map_partitions(lambda partition: list(partition))
    return list(documents.to_delayed())


def _reduce(function: Callable[..., Any], parts: Sequence[Any], *args: Any) -> Any:
    while len(parts) > 1:
        groups = [parts[i : i + _FAN_IN] for i in range(0, len(parts), _FAN_IN)]
        parts = [_dask.delayed(function)(list(group), *args) for group in groups]
    return parts[0]


def _documents(partition: Any) -> Iterator[Any]:
    if getattr(partition, "dtype", None) == "string":
        first = list(partition.dropna().head(_FIRST))
        # A number in brackets is one token, be it a text or a list.
        if all(map(_PRINTED_LIST.fullmatch, first)) and any(
            not re.fullmatch(rf".{_NUMBER}?.", text) for text in first
        ):
            raise ValueError(
                f"Dask has turned lists of tokens into strings, such as "
                f"{max(first, key=len)[:60]}. Make the Series under dask.config.set("
                "{'dataframe.convert-string': False}), or use a bag."
            )
    return map(as_document, partition)


def _survey(partition: Any, tokenizer: _Shared, n_buckets: int) -> tuple[Any, ...]:
    """Give a partition's tally of words, then each bucket of its documents' hashes."""
    distinct, workers = Distinct(_documents(partition)), Workers(1)
    with TokenStore(tokenizer.value.chunks(distinct, workers)) as store:
        tally = with_repeats(store, distinct.numbers(), workers)
    keys = distinct.keys()
    return tally, *(keys[keys % np.uint64(n_buckets) == i] for i in range(n_buckets))


def _first_holders(parts: list[Array]) -> list[Array]:
    """Give of each part's keys those that no earlier part has."""
    keys = np.concatenate(parts)
    firsts = np.sort(np.unique(keys, return_index=True)[1])
    ends = offsets([len(part) for part in parts])[1:-1]
    return np.split(keys[firsts], np.searchsorted(firsts, ends))


def _owned(partition: Any, keys: Array) -> list[Document]:
    documents = list(Distinct(_documents(partition)))
    return list(compress(documents, np.isin(hash_documents(documents), keys).tolist()))


def _word_counts(
    partition: Any, tokenizer: _Shared, spaced: bool
) -> tuple[WordCounts, list[Document]]:
    """Give the words, and stand-ins for the first documents, whose text stays here.

    With `spaced`, refuse text that is not split into words.
    """
    first = islice(_documents(partition), _FIRST)
    stand_ins = [x and ("x" if isinstance(x, str) else ["x"]) for x in first]
    with TokenStore(tokenizer.value.chunks(_documents(partition), Workers(1))) as store:
        if spaced:
            store.require_spaced()
        return store.word_counts, stand_ins


def _count(
    partition: Any, tokenizer: _Shared, plan: _Shared
) -> tuple[Sample | CSRArrays, ...]:
    """Give a partition's sample of documents, and then each block of its table."""
    (terms, width, window, blocks), workers = plan.value, Workers(1)
    with TokenStore(tokenizer.value.chunks(_documents(partition), workers)) as store:
        table, sample = count_store(store, terms, width, window, workers)
    return sample, *(table.copy_of(rows) for rows in blocks)


def _transform(partition: Any, model: _Shared, empty: Array) -> Array:
    documents = list(_documents(partition))
    return np.asarray(model.value.transform(documents)) if documents else empty


def _as_frame(partition: Any, model: _Shared, empty: Array, names: list[str]) -> Any:
    rows, pandas = _transform(partition, model, empty), import_extra("pandas", "dask")
    return pandas.DataFrame(rows, row_labels_of(partition), names)


def _feature_names(model: Any, width: int) -> list[str]:
    try:
        return list(model.get_feature_names_out())
    except AttributeError:  # a step of the pipeline names none
        return [f"x{i}" for i in range(width)]
