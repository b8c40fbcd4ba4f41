"""What is known of a corpus once it has been counted."""

import copy
import hashlib
import json
import zlib
from typing import Any

import numpy as np
from scipy import sparse

from ._counting.association import MEASURES
from ._counting.sample import Sample
from ._counting.token_store import TokenStore
from ._counting.totals import Totals, combine
from ._counting.window import Window
from ._io.archive import load_archive, save_archive
from ._linalg.csr import CSRArrays, read_only
from ._runtime.caching import cached_property
from ._runtime.checks import check_choice, check_integer, check_real
from ._runtime.threads import Workers
from ._runtime.types import Array, FilePath, Immutable
from ._text.rules import RULES
from ._text.tokenize import merge_settings
from ._text.vocabulary import Selection, WordCounts, auto_min_count, columns_of
from ._word_vectors.pmi import Weighting, plain_margins


class CorpusCounts(Immutable):
    """The terms of a corpus, their frequencies and their pair counts. Immutable.

    It also keeps the term counts of up to 21,000 of the documents, from which the
    embedder learns how documents differ, and the settings by which the text was
    tokenised.

    Get one from a fitted vectorizer's ``counts_``, or from :meth:`load`. ``a + b``
    gives the counts of two corpora together, if both were counted with the same
    window and with ``min_count=1, max_contexts=None``.

    Examples
    --------
    >>> from sklearn_pmi import CooccurrenceVectorizer
    >>> vectorizer = CooccurrenceVectorizer(window=1, min_count=1, max_contexts=None)
    >>> counts = vectorizer.fit(["the cat"]).counts_
    >>> counts += vectorizer.fit(["the dog"]).counts_
    >>> counts.terms
    ('the', 'cat', 'dog')
    >>> counts.cooccurrence.toarray()
    array([[0., 1., 1.],
           [1., 0., 0.],
           [1., 0., 0.]])
    """

    def __init__(self, _totals: Totals, /) -> None:
        words, counts, document_counts, n_documents = _totals.selection.terms
        self._word_counts = WordCounts(
            tuple(words), read_only(counts), read_only(document_counts), n_documents
        )
        self._selection = _totals.selection._replace(terms=self._word_counts)
        pairs = _totals.pairs and CSRArrays(*map(read_only, _totals.pairs))
        self._totals = _totals._replace(selection=self._selection, pairs=pairs)

    @property
    def terms(self) -> tuple[str, ...]:
        """The terms, most frequent first, with ties in order of spelling."""
        return tuple(self._word_counts.words)

    @property
    def term_counts(self) -> Array:
        """How often each term occurs."""
        return self._word_counts.counts

    @property
    def document_frequencies(self) -> Array:
        """How many documents hold each term."""
        return self._word_counts.document_counts

    @property
    def n_documents(self) -> int:
        """How many documents were counted."""
        return self._word_counts.n_documents

    @property
    def cooccurrence(self) -> sparse.csr_array:
        """The read-only pair counts of all terms (rows) with the first (columns)."""
        return copy.copy(self._matrix)  # shares the arrays, not the attributes

    def top_pairs(
        self,
        n: int = 10,
        min_count: float | str = "auto",
        *,
        term: str | None = None,
        measure: str = "pmi",
    ) -> list[tuple[str, str, float]]:
        """List the pairs of different terms that go together most, each pair once.

        A term's frequency is the sum of its row or column of :attr:`cooccurrence`, so
        a score moves a little with the terms and contexts that were kept. Two terms of
        which neither is a context were not counted as a pair.

        Parameters
        ----------
        n : int, default=10
            How many pairs to give at most.
        min_count : float or "auto", default="auto"
            Leave out pairs whose entry in :attr:`cooccurrence` is below this, since
            PMI is highest for accidents. "auto" is the vectorizer's rule: 1 on a toy
            corpus, rising to 5.
        term : str or None, default=None
            List only the pairs of this term: its collocates.
        measure : {"pmi", "log_likelihood", "log_dice"}, default="pmi"
            - "pmi" is the natural logarithm of observed over expected. It favours rare
              pairs.
            - "log_likelihood" is Dunning's G², which favours well-attested pairs. It
              is negative for a pair that is rarer than chance.
            - "log_dice" is 14 plus the binary logarithm of Dice's coefficient. It does
              not depend on the size of the corpus.

        Returns
        -------
        list of (str, str, float)
            Two terms and their score, highest first. `term`, or else the more frequent
            of the two, comes first.
        """
        check_integer("n", n, 0)
        check_real("min_count", min_count, "auto")
        check_choice("measure", measure, MEASURES)
        if min_count == "auto":
            min_count = auto_min_count(int(self.term_counts.sum()))
        table, terms = self._pairs, self.terms
        wanted = table.data >= float(min_count)
        if term is not None:
            number = self._number_of(term)
            of_term = table.indices == number
            of_term[table.indptr[number] : table.indptr[number + 1]] = True
            wanted &= of_term
        entries = np.flatnonzero(wanted)
        rows = np.searchsorted(table.indptr, entries, side="right") - 1
        # The later term's row holds the pair even if that term is not a context.
        once = table.indices[entries] < rows
        entries, rows = entries[once], rows[once]
        columns = table.indices[entries]
        row_sums, column_sums = self._margins
        scores = MEASURES[measure](
            table.data[entries].astype(float),
            row_sums[rows],
            column_sums[columns],
            row_sums.sum(),
        )
        best = np.argsort(-scores, kind="stable")[:n]
        pairs = [(terms[columns[i]], terms[rows[i]], float(scores[i])) for i in best]
        return [(b, a, score) if b == term else (a, b, score) for a, b, score in pairs]

    def save(self, path: FilePath) -> None:
        """Write an ``.npz`` file. A failure leaves an earlier file at `path` whole."""
        self._totals.require_counts()
        save_archive(path, "CorpusCounts", self.__getstate__())

    @classmethod
    def load(cls, path: FilePath) -> "CorpusCounts":
        """Read a file that :meth:`save` wrote."""
        return load_archive(path, "CorpusCounts", _from_file)

    def __add__(self, other: "CorpusCounts") -> "CorpusCounts":
        if not isinstance(other, CorpusCounts):
            return NotImplemented
        window, parts = self._totals.window, [self._totals, other._totals]
        if window != other._totals.window:
            raise ValueError(
                f"Cannot add counts made with different windows ({window}; "
                f"{other._totals.window}). Count both corpora with the same."
            )
        if self._selection.is_cut or other._selection.is_cut:
            raise ValueError(
                "Cannot add counts that are already cut, since a word that one lacks "
                "may be frequent in the sum. Count with min_count=1, max_contexts=None "
                "and no other limit, and cut the sum with "
                "CooccurrenceVectorizer.from_counts."
            )
        settings = merge_settings(self._totals.settings, other._totals.settings)
        with TokenStore([]) as none:
            return CorpusCounts(combine(parts, none, window, settings, None, Workers()))

    def __radd__(self, other: int) -> "CorpusCounts":
        return self if other == 0 else NotImplemented  # the start of sum()

    def __repr__(self) -> str:
        return (
            f"<CorpusCounts of {self.n_documents:,} documents: {len(self.terms):,} "
            f"terms, {self._selection.n_contexts:,} contexts, {self._totals.window}>"
        )

    def __getstate__(self) -> dict[str, Any]:
        """Give plain values, under the names of the file format."""
        state = {
            "terms": list(self.terms),
            "term_counts": self.term_counts,
            "document_frequencies": self.document_frequencies,
            "n_documents": self.n_documents,
            "n_contexts": self._selection.n_contexts,
            "min_count": self._selection.min_count,
            "is_cut": self._selection.is_cut,
            "window": self._totals.window.size,
            "window_weighting": self._totals.window.weighting,
            "tokenizing": self._totals.settings,
        }
        if (pairs := self._totals.pairs) and (sample := self._totals.sample):
            state["sample_keys"], state["sample_lengths"] = sample.keys, sample.lengths
            for name, table in [("pairs", pairs), ("sample", sample.terms)]:
                state.update({f"{name}_{k}": v for k, v in table._asdict().items()})
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        names = ("terms", "term_counts", "document_frequencies", "n_documents")
        terms = WordCounts(*(state[name] for name in names))
        table = sample = None
        if "pairs_data" in state:
            table, documents = _stored(state, "pairs"), _stored(state, "sample")
            sample = Sample(state["sample_keys"], state["sample_lengths"], documents)
        totals = Totals(
            Selection(terms, state["n_contexts"], state["min_count"], state["is_cut"]),
            Window.of(state["window"], state["window_weighting"]),
            state.get("tokenizing", {"rules": 1}),  # all that is known of older counts
            table,
            sample,
        )
        CorpusCounts.__init__(self, totals)

    @property
    def _pairs(self) -> CSRArrays:
        return self._totals.require_counts()[0]

    @property
    def _documents(self) -> Sample:
        return self._totals.require_counts()[1]

    def _pmi(self) -> CSRArrays:
        """Give the textbook PMI of every stored pair."""
        pairs, workers = self._pairs, Workers()
        weighted = Weighting().of(pairs, *self._margins, workers, pairs.data.dtype)
        return weighted.whole(workers)

    def _only(self, numbers: Array) -> "CorpusCounts":
        """Give some of the terms, with no pairs and no documents."""
        terms = self._word_counts.take(numbers)
        n_contexts = min(len(numbers), self._selection.n_contexts)
        cut = Selection(terms, n_contexts, self._selection.min_count, is_cut=True)
        return CorpusCounts(self._totals.without_counts()._replace(selection=cut))

    @cached_property
    def _bare(self) -> "CorpusCounts":
        """The terms alone, with no pairs and no documents."""
        return CorpusCounts(self._totals.without_counts())

    @cached_property
    def _checksum(self) -> int:
        """Tells apart the counts of corpora that have the same terms."""
        pairs, sample = self._totals.pairs, self._totals.sample
        arrays = [*pairs, sample.keys] if pairs and sample else []
        return hash(tuple(zlib.crc32(np.ascontiguousarray(x).data) for x in arrays))

    def _number_of(self, term: str) -> int:
        if not isinstance(term, str):
            raise TypeError(f"term must be a string or None; got {term!r}.")
        if term not in self._columns:
            raise KeyError(
                f"{term!r} is not one of the terms. Give it as the tokeniser spells "
                "it, which by default is in lower case; or it may be below min_count."
            )
        return self._columns[term]

    @cached_property
    def _margins(self) -> tuple[Array, Array]:
        return plain_margins(self._pairs, self._selection.n_contexts, Workers())

    @cached_property
    def _columns(self) -> dict[str, int]:
        return columns_of(self.terms)

    @cached_property
    def _public_columns(self) -> dict[str, int]:
        """A copy for users, so that an edit of it never reaches the kernels."""
        return self._columns.copy()

    @cached_property
    def _matrix(self) -> sparse.csr_array:
        matrix = self._pairs.to_scipy(self._selection.n_contexts)
        matrix.indices.flags.writeable = matrix.indptr.flags.writeable = False
        return matrix

    @cached_property
    def _fingerprint(self) -> str:
        """Stands for the terms in their order, where comparing them would be slow."""
        return hashlib.sha256(json.dumps(self.terms).encode()).hexdigest()


def _stored(state: dict[str, Any], name: str) -> CSRArrays:
    return CSRArrays(*(state[f"{name}_{field}"] for field in CSRArrays._fields))


def _from_file(fields: dict[str, Any]) -> CorpusCounts:
    """Trust nothing in a file that the kernels will index by."""
    terms, n_contexts = fields["terms"], fields["n_contexts"]
    keys = fields["sample_keys"]
    for name, least in [("n_documents", 0), ("n_contexts", 1), ("min_count", 1)]:
        check_integer(name, fields[name], least)
    sizes = dict.fromkeys(["term_counts", "document_frequencies"], len(terms))
    sizes.update(sample_keys=len(keys), sample_lengths=len(keys))
    if not (
        {type(term) for term in terms} == {str}
        and n_contexts <= len(set(terms)) == len(terms)
        and all(fields[name].shape == (size,) for name, size in sizes.items())
        and all(fields[name].dtype == np.int64 for name in sizes)
        and min(fields["term_counts"].min(), fields["document_frequencies"].min()) >= 0
        and _stored(fields, "pairs").holds_counts(len(terms), n_contexts)
        and _stored(fields, "sample").holds_counts(len(keys), len(terms))
        and fields["sample_data"].dtype == np.float32
        and fields.get("tokenizing", {"rules": 1})["rules"] in range(1, RULES + 1)
    ):
        raise ValueError("its terms and counts do not agree")
    counts = CorpusCounts.__new__(CorpusCounts)
    counts.__setstate__(fields)
    return counts
