"""The estimator that turns any strings into dense features in one step."""

from collections.abc import Callable, Iterable
from typing import Any

from ._estimator.one_step import OneStep
from ._runtime.types import FilePath
from ._word_vectors import WordVectors


class PMIVectorizer(OneStep):
    """Turn texts or short strings into dense rows, by their meaning and their spelling.

    It learns word vectors as :class:`CooccurrenceVectorizer` and
    :class:`PMISVDEmbedder` do, joins them with the character n-grams of the words, and
    keeps the directions in which the documents differ most. A word that it never saw,
    such as a misspelt one, gets its row from those n-grams, which are called its
    pieces.

    It takes whatever :class:`CooccurrenceVectorizer` does, and works on a repeated
    string once. Rows are float32 and of unit length. A missing or empty cell, or a text
    with no known piece, gives a row of zeros.

    Parameters
    ----------
    n_components : int, default=256
        The number of columns. About 30 suit short strings and tree models.
    vectors : WordVectors, mapping, path, callable or None, default=None
        Word vectors from elsewhere, which help most when there is little text. A
        callable takes a list of words and returns an array with a row for each, as the
        ``encode`` of a model2vec or sentence-transformers model does. It is asked once
        in each call of `fit` or `transform`, for the words that the fit has not seen.
    exact_weight : float, default=0
        Above 0, half of the components describe the exact spelling, at this weight. Use
        1 to match records, where a model number matters more than meaning.
    align_to : WordVectors, path or None, default=None
        The `term_vectors_` of an earlier model, or the path of them or of that model.
        The fit learns afresh, and then turns its rows on to that model's axes, so that
        rows and classifiers that were made with that model stay valid.
    tokenizer : "cjk", callable or None, default="cjk"
        As in :class:`CooccurrenceVectorizer`. With "cjk" or None, and no
        `token_pattern`, each symbol, punctuation mark and emoji is a token too.
    token_pattern, lowercase, preprocessor, stop_words, window
        As in :class:`CooccurrenceVectorizer`.
    min_count, max_df, max_features
        As in :class:`CooccurrenceVectorizer`. A word that is too rare to be a term
        still gets a row from its pieces, whereas a stop word or a word above `max_df`
        counts for nothing. "auto" is 1 up to 400,000 tokens and 2 up to four million,
        and then rises by one with each million, to 5. It is also 1 where most tokens
        are rare, as in a column of ids. Where it is 1, it keeps at most 65,536 terms.
    n_jobs : int or None, default=None
        The number of threads, as in :class:`CooccurrenceVectorizer`. Results are
        identical for every value.
    verbose : bool, default=False
        Show progress bars while fitting.

    Attributes
    ----------
    n_features_in_ : int
        The width of the input. Only set after fitting on an array of item ids.

    See Also
    --------
    TargetPMIVectorizer : The same features, and scores that are learned from labels.
    PMISVDEmbedder : Word vectors, with every setting of the method.

    References
    ----------
    The axes are found by the subspace iteration of [HMT11]_.

    .. [HMT11] N. Halko, P. G. Martinsson and J. A. Tropp, "Finding structure with
       randomness", SIAM Review 53(2), 2011.

    Examples
    --------
    >>> from sklearn_pmi import PMIVectorizer
    >>> titles = ["police officer", "police sergeant", "bus driver", "truck driver"]
    >>> vectorizer = PMIVectorizer(8)
    >>> rows = vectorizer.fit_transform(titles)
    >>> rows.shape
    (4, 8)
    >>> titles[(rows @ vectorizer.transform(["Polise oficer"])[0]).argmax()]
    'police officer'
    """

    _kind = "PMIVectorizer"

    def __init__(
        self,
        n_components: int = 256,
        *,
        vectors: Any = None,
        exact_weight: float = 0,
        align_to: WordVectors | FilePath | None = None,
        tokenizer: Callable[[str], Iterable[str]] | str | None = "cjk",
        token_pattern: str | None = None,
        lowercase: bool = True,
        preprocessor: Callable[[str], str] | None = None,
        stop_words: str | Iterable[Any] | None = None,
        window: int | None = 15,
        min_count: int | str = "auto",
        max_df: float = 1.0,
        max_features: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.vectors = vectors
        self.exact_weight = exact_weight
        self.align_to = align_to
        self.tokenizer = tokenizer
        self.token_pattern = token_pattern
        self.lowercase = lowercase
        self.preprocessor = preprocessor
        self.stop_words = stop_words
        self.window = window
        self.min_count = min_count
        self.max_df = max_df
        self.max_features = max_features
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> "PMIVectorizer":
        """Learn the rows of words and pieces. The documents are read once, as a stream.

        Parameters
        ----------
        X : iterable of documents
        y : ignored

        Returns
        -------
        self
        """
        with self._reading(X) as (store, distinct, workers):
            self._learn(store, distinct, workers)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Do :meth:`fit` and :meth:`transform`, reading the documents once."""
        with self._reading(X) as (store, distinct, workers):
            self._learn(store, distinct, workers)
            rows = self._term_table().embed(store.chunks(), workers)
            return self._wrap(distinct.expand(rows), X)
