"""What the two one-step estimators share: reading, the unsupervised fit, and files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, TypeVar

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._counting.string_terms import choose_terms
from .._counting.token_store import TokenStore
from .._embedding.focused_vectors import focused_vectors
from .._embedding.pooling import Pooling
from .._embedding.string_fit import Evidence, learn_strings
from .._embedding.string_model import Lookup, StringModel
from .._embedding.term_table import TermTable
from .._io.archive import load_archive, save_archive
from .._runtime.checks import check_choice, check_integer, check_real, check_workers
from .._runtime.memory import require_memory
from .._runtime.threads import Workers
from .._runtime.types import Array, FilePath, fields_of, from_fields
from .._text.containers import column_name, read_documents
from .._text.distinct import Distinct
from .._text.documents import as_tokens
from .._text.rules import RULES
from .._text.tokenize import Chunk, Tokenizer
from .._text.vocabulary import (
    VocabularyOptions,
    WordCounts,
    columns_of,
    look_up,
)
from .._word_vectors import WordVectors
from .base import Transformer
from .outside_vectors import as_word_vectors, ask, share_files, warn_if_few_known

Self = TypeVar("Self", bound="OneStep")


class OneStep(Transformer):
    """A transformer from strings to dense rows, by a StringModel."""

    _kind: ClassVar[str]  # its name in a file
    _model: StringModel

    @property
    def term_vectors_(self) -> WordVectors:
        """The weighted row that each known word adds to a document.

        A document of distinct known words is the sum of their rows, scaled. Keep them
        to pass as `align_to` when you retrain.
        """
        check_is_fitted(self)
        return WordVectors(
            self._model.words, self._model.rows, counts=self._model.counts
        )

    def transform(self, X: Any) -> Any:
        """Give a row for each document.

        Parameters
        ----------
        X : iterable of documents

        Returns
        -------
        ndarray of shape (n_documents, n_features_out)
            In float32.
        """
        check_is_fitted(self)
        workers = check_workers(self.n_jobs)
        distinct = Distinct(read_documents(self, X, reset=False))
        table, chunks = self._prepare(self._tokenizer().chunks(distinct, workers))
        return self._wrap(distinct.expand(self._embed(table, chunks, workers)), X)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the features after the column, if it has a name, as in title_0."""
        check_is_fitted(self)
        name = self._column_name
        if hasattr(self, "n_features_in_"):
            self._check_input_features(input_features)
        elif name is None and input_features is not None and len(input_features) == 1:
            name = input_features[0]
        prefix = type(self).__name__.lower() if name is None else f"{name}_"
        names = [f"{prefix}{i}" for i in range(self._model.rows.shape[1])]
        names += [f"{prefix.removesuffix('_')}_{x}" for x in self._score_names()]
        return np.array(names, dtype=object)

    def save(self, path: FilePath) -> None:
        """Write an ``.npz`` file that holds no pickle.

        A failure leaves an earlier file at `path` whole. The file has all that a table
        of `vectors` gives. It leaves out `align_to`, whose turn is already in the rows,
        and cannot hold a function, which :meth:`load` asks for again.
        """
        check_is_fitted(self)
        parameters = self.get_params(deep=False) | {"align_to": None}
        if not callable(self.vectors):
            parameters["vectors"] = None
        functions = [name for name, value in parameters.items() if callable(value)]
        fields = {
            "parameters": {n: _as_json(n, x) for n, x in parameters.items()},
            "functions": functions,
            "rules": self._rules,
            "column_name": self._column_name,
            "output": self._container,
            "n_features_in": getattr(self, "n_features_in_", None),
        }
        save_archive(path, self._kind, fields | self._fields())

    @classmethod
    def load(cls: type[Self], path: FilePath, **functions: Any) -> Self:
        """Read a file that :meth:`save` wrote.

        Parameters
        ----------
        path : str or path
        **functions
            Each of `vectors`, `tokenizer` and `preprocessor` that was a function when
            the model was saved, as in ``load(path, vectors=model.encode)``.
        """

        def build(fields: dict[str, Any]) -> tuple[Self, list[str]]:
            self = cls(**fields["parameters"])
            check_choice(
                "rules", str(fields["rules"]), list(map(str, range(2, RULES + 1)))
            )
            self._rules, self._column_name = fields["rules"], fields["column_name"]
            if fields["n_features_in"] is not None:
                self.n_features_in_ = fields["n_features_in"]
            self._set_fields(fields)
            return self.set_output(transform=fields["output"]), list(
                fields["functions"]
            )

        self, needed = load_archive(path, cls._kind, build)
        for name in needed:
            if not callable(functions.get(name)):
                raise ValueError(
                    f"{path} was fitted with a function as {name}, which a file cannot "
                    f"hold. Give it again: {cls.__name__}.load(path, {name}=...)."
                )
        if extra := sorted(set(functions) - set(needed)):
            raise TypeError(
                f"{path} was fitted with no function as {extra[0]}; leave it out."
            )
        self.set_params(**functions)
        model = self._model
        if self.vectors is None and model.outside_words:
            self.vectors = WordVectors(model.outside_words, model.outside_vectors)
        self._index_outside()
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_clone__(self: Self) -> Self:
        return share_files(self, super().__sklearn_clone__())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.categorical = True
        tags.transformer_tags.preserves_dtype = []
        return tags

    # Fitting.

    @contextmanager
    def _reading(self, X: Any) -> Iterator[tuple[TokenStore, Distinct, Workers]]:
        """Check the parameters, and tokenise each distinct document once."""
        with self._fitting():
            check_integer("n_components", self.n_components, 1)
            check_real("exact_weight", self.exact_weight)
            check_integer("window", self.window, 1, None)
            VocabularyOptions.of(self)
            workers = check_workers(self.n_jobs, self.verbose)
            distinct = Distinct(read_documents(self, X, reset=True))
            self._column_name = column_name(X)
            with TokenStore(self._tokenizer().chunks(distinct, workers)) as store:
                if not store.word_counts.n_documents:
                    raise ValueError("X holds no documents; pass at least one.")
                if self.tokenizer is None:
                    store.warn_if_unspaced()
                yield store, distinct, workers

    def _learn(
        self, store: TokenStore, distinct: Distinct, workers: Workers
    ) -> WordCounts:
        """Learn the model. Give the counts of its terms in the distinct documents."""
        k = int(self.n_components)
        terms, ignored = choose_terms(
            store, distinct.numbers, VocabularyOptions.of(self), workers
        )
        require_memory(
            4 * k * (6 * len(terms.words) + k),
            f"{k:,} components",
            "Set a smaller n_components or max_features.",
        )
        outside, kept = self._outside_vectors(store.word_counts, terms, ignored)
        with workers.serial_blas():
            vectors, documents = focused_vectors(store, terms, self.window, k, workers)
            evidence = Evidence(terms, documents, vectors, outside)
            model = learn_strings(evidence, k, float(self.exact_weight), workers)
        self._model = replace(model, ignored=sorted(ignored), **kept)
        if self.align_to is not None:
            rotation = self.term_vectors_._rotation_to(self.align_to, "align_to")
            self._model = self._model.turned(rotation, workers)
        self._index_outside()
        return terms

    def _tokenizer(self) -> Tokenizer:
        return replace(Tokenizer.of(self), symbols=True)

    def _outside_vectors(
        self, seen: WordCounts, terms: WordCounts, ignored: set[str]
    ) -> tuple[Array | None, dict[str, Any]]:
        """Give the outside vector of each term, and the others that are kept."""
        if self.vectors is None or not terms.words:
            return None, {}
        if callable(self.vectors):
            rare = sorted(set(seen.words).difference(terms.words, ignored))
            answers = ask(self.vectors, [*terms.words, *rare])
            own, others = np.split(answers, [len(terms.words)])
            return own, {"outside_words": rare, "outside_vectors": others.copy()}
        table = as_word_vectors(self)
        numbers = look_up(
            terms.words, self._tokenizer().with_other_spellings(table._rows), -1
        )
        is_word = np.array([any(map(str.isalnum, word)) for word in terms.words])
        warn_if_few_known(
            terms.counts[is_word & (numbers >= 0)].sum(), terms.counts[is_word].sum()
        )
        own = table.vectors[numbers] * (numbers >= 0)[:, None]
        return own, {"outside_words": list(table), "outside_vectors": table._array}

    # Transforming.

    def _index_outside(self) -> None:
        columns = columns_of(self._model.outside_words or [])
        is_table = not callable(self.vectors)
        self._outside = (
            self._tokenizer().with_other_spellings(columns) if is_table else columns
        )

    def _term_table(self, *asked: Lookup) -> TermTable:
        model = self._model
        kept = (
            []
            if model.outside_vectors is None
            else [(self._outside, model.outside_vectors)]
        )
        return TermTable(
            self._tokenizer(),
            model.words,
            model.columns,
            Pooling("focused", model.rows),
            model.counts,
            model.ignored_set,
            partial(model.infer, outside=[*kept, *asked]),
        )

    def _prepare(self, chunks: Iterable[Chunk]) -> tuple[TermTable, Iterable[Chunk]]:
        """Give the table for some chunks, asking a function once for new words."""
        model = self._model
        if not callable(self.vectors) or model.outside_mean is None:
            return self._term_table(), chunks
        chunks = [chunk.compact() for chunk in chunks]
        words = {word for chunk in chunks for word in chunk.words()} - model.ignored_set
        new = sorted(
            w for w in words if w not in model.columns and w not in self._outside
        )
        if not new:
            return self._term_table(), chunks
        answers = ask(self.vectors, new, len(model.outside_mean))
        return self._term_table((columns_of(new), answers)), chunks

    def _embed(
        self, table: TermTable, chunks: Iterable[Chunk], workers: Workers
    ) -> Array:
        return table.embed(chunks, workers)

    def _score_names(self) -> list[str]:
        return []

    # Storing.

    def _fields(self) -> dict[str, Any]:
        return fields_of(self._model)

    def _set_fields(self, fields: dict[str, Any]) -> None:
        self._model = from_fields(StringModel, fields)
        self._model.check()

    def _store(self, state: dict[str, Any]) -> None:
        if "_model" in state:
            state["_model"] = fields_of(self._model)
            del state["_outside"]

    def _restore(self) -> None:
        if fields := self.__dict__.get("_model"):
            self._model = StringModel(**fields)
            self._index_outside()


def _as_json(name: str, value: Any) -> Any:
    """Give a parameter as a file holds it. A function becomes None."""
    if name == "stop_words" and not isinstance(value, str | None):
        return as_tokens(value)
    if name == "token_pattern":
        return Tokenizer(token_pattern=value).settings()[name]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | float):
        return value
    # A splitter must not turn into plain folds in silence, since those could leak.
    return "a splitter, which was not saved: set it again" if name == "cv" else None
