"""Which words become terms, and in what order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._runtime.checks import check_integer, check_real
from .._runtime.threads import Workers
from .._runtime.types import Array
from . import numbering_kernel
from .documents import as_tokens
from .rules import ELIDED, rules_of
from .tokenize import Tokenizer, token_lists


class WordCounts(NamedTuple):
    """Distinct words, with how often and in how many documents each occurs."""

    words: Sequence[str]
    counts: Array
    document_counts: Array
    n_documents: int

    def take(self, positions: Array) -> "WordCounts":
        return WordCounts(
            [self.words[i] for i in positions.tolist()],
            self.counts[positions],
            self.document_counts[positions],
            self.n_documents,
        )

    def require_documents(self) -> None:
        if not self.n_documents:
            raise ValueError(
                "X holds no documents; pass at least one. If it is a generator that "
                "another step has read, as in a FeatureUnion, pass a list."
            )


def merge_word_counts(parts: Sequence[WordCounts]) -> WordCounts:
    """Add up the word counts of several parts of a corpus."""
    if len(parts) == 1:
        return parts[0]
    numbers: dict[str, int] = {}
    places = [numbering_kernel.number(list(t.words), numbers)[0] for t in parts]
    counts, document_counts = np.zeros((2, len(numbers)), np.int64)
    for word_counts, place in zip(parts, places, strict=True):
        counts[place] += word_counts.counts
        document_counts[place] += word_counts.document_counts
    n_documents = sum(word_counts.n_documents for word_counts in parts)
    return WordCounts(list(numbers), counts, document_counts, n_documents)


def columns_of(terms: Sequence[str]) -> dict[str, int]:
    return dict(zip(terms, range(len(terms)), strict=True))


def look_up(words: Sequence[str], columns: Mapping[str, int]) -> Array:
    """Give each word's column, or else the first one past the end."""
    found = map(columns.get, words, repeat(len(columns)))
    return np.fromiter(found, np.int32, len(words))


def auto_min_count(n_tokens: int) -> int:
    """Give 1 on a toy corpus, rising to 5 from three million tokens."""
    return 1 + sum(n_tokens >= size for size in (20_000, 500_000, 1_500_000, 3_000_000))


class Selection(NamedTuple):
    """The outcome of a cut."""

    terms: WordCounts
    n_contexts: int
    min_count: int
    is_cut: bool  # some word or context was left out


@dataclass(frozen=True)
class VocabularyOptions:
    """A vectorizer's options for cutting the table. The defaults cut nothing."""

    min_count: Any = 1
    max_df: float = 1.0
    max_features: int | None = None
    max_contexts: int | None = None
    vocabulary: tuple[str, ...] | None = None
    stop_words: frozenset[str] = frozenset()
    tokenizer: Tokenizer | None = None  # whose normal form `vocabulary` must follow

    @classmethod
    def of(cls, vectorizer: Any) -> "VocabularyOptions":
        """Check and collect a vectorizer's options."""
        check_integer("min_count", vectorizer.min_count, 1, "auto")
        if isinstance(vectorizer.max_df, Integral):
            check_integer("max_df", vectorizer.max_df, 1)
        else:
            check_real("max_df", vectorizer.max_df, high=1, open_low=True)
        check_integer("max_features", vectorizer.max_features, 1, None)
        max_contexts = getattr(vectorizer, "max_contexts", None)
        check_integer("max_contexts", max_contexts, 1, None)
        vocabulary = _check_vocabulary(getattr(vectorizer, "vocabulary", None))
        is_checked = vocabulary and rules_of(vectorizer._rules).checks_vocabulary
        return cls(
            vectorizer.min_count,
            vectorizer.max_df,
            vectorizer.max_features,
            max_contexts,
            vocabulary,
            check_stop_words(vectorizer),
            Tokenizer.of(vectorizer) if is_checked else None,
        )

    def select(self, word_counts: WordCounts) -> Selection:
        """Pick the terms: most frequent first, ties in alphabetical order."""
        if self.vocabulary is None:
            least = self.min_count
            if least == "auto":
                least = auto_min_count(int(word_counts.counts.sum()))
            terms = _in_order(self._filter(word_counts, least), self.max_features)
        else:
            least, terms = 1, _in_order(self._given(word_counts, self.vocabulary))
        n_terms = len(terms.words)
        n_contexts = min(n_terms, self.max_contexts or n_terms)
        is_cut = n_contexts < n_terms or terms.counts.sum() < word_counts.counts.sum()
        return Selection(terms, int(n_contexts), int(least), bool(is_cut))

    def require(self, word_counts: WordCounts) -> Selection:
        """Pick the terms, and say which setting is to blame if there are none."""
        word_counts.require_documents()
        if not word_counts.counts.any():
            raise ValueError(
                "The vocabulary is empty: no document holds a token. Check the text, "
                "and the token_pattern, tokenizer or preprocessor if you set one."
            )
        selection = self.select(word_counts)
        if selection.terms.counts.any():
            return selection
        least, most = selection.min_count, word_counts.counts.max()
        if self.vocabulary is not None:
            cause = "no word of `vocabulary` is in the text, outside stop_words"
        elif self.stop_words.issuperset(word_counts.words):
            cause = "every word is in stop_words"
        elif most < least:
            cause = f"min_count={least}, and no word occurs more than {most} times"
        else:
            cause = f"no word passes both min_count={least} and max_df={self.max_df}"
            cause += " outside stop_words" if self.stop_words else ""
        raise ValueError(f"The vocabulary is empty: {cause}. Loosen that setting.")

    def most_documents(self, n_documents: int) -> float:
        return self.max_df * (1 if isinstance(self.max_df, Integral) else n_documents)

    def _filter(self, word_counts: WordCounts, min_count: int) -> WordCounts:
        words, counts, document_counts, n_documents = word_counts
        keep = counts >= min_count
        keep &= document_counts <= self.most_documents(n_documents)
        if self.stop_words:
            keep &= np.array([word not in self.stop_words for word in words], bool)
        return word_counts.take(np.flatnonzero(keep))

    def _given(self, word_counts: WordCounts, vocabulary: Sequence[str]) -> WordCounts:
        words = [word for word in vocabulary if word not in self.stop_words]
        zeros = np.zeros(len(words), np.int64)
        merged = merge_word_counts([WordCounts(words, zeros, zeros, 0), word_counts])
        unseen = [words[i] for i in np.flatnonzero(merged.counts[: len(words)] == 0)]
        if self.tokenizer:
            forms = {self.tokenizer.fold(word): word for word in unseen}
            forms |= {part: word for word in unseen for part in _elided_parts(word)}
            if lost := (forms.keys() - set(vocabulary)) & set(word_counts.words):
                raise ValueError(
                    f"{forms[min(lost)]!r} in `vocabulary` matches nothing, but the "
                    f"text has it in another form, such as {min(lost)!r}. Spell the "
                    "words as tokens are, or set lowercase=False if they differ in "
                    "case."
                )
        return merged.take(np.arange(len(words)))


def check_stop_words(estimator: Any) -> frozenset[str]:
    """Give an estimator's stop words, as typed and in its tokeniser's normal form."""
    stop_words = estimator.stop_words
    if stop_words is None:
        return frozenset()
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    if isinstance(stop_words, str) and stop_words == "english":
        stop_words = ENGLISH_STOP_WORDS
    if not _is_collection(stop_words):
        raise ValueError(
            f"stop_words must be 'english', a list or None; got {stop_words!r}."
        )
    rules, typed = rules_of(estimator._rules), as_tokens(stop_words)
    if rules.split_stop_words == "in a row":  # which the tokeniser drops
        typed += [word.strip() for word in typed if not word.isspace()]
    tokenizer = Tokenizer(estimator.lowercase, rules=estimator._rules)
    words = {*typed, *map(tokenizer.fold, typed)}
    if rules.split_stop_words == "elided":
        words.update(part for word in list(words) for part in _elided_parts(word))
    if words >= ENGLISH_STOP_WORDS:
        # That list is for a tokeniser which cuts words at their apostrophes.
        words.update(w + ending for w in ENGLISH_STOP_WORDS for ending in rules.clitics)
        words.update(rules.negations)
    return frozenset(words)


def _elided_parts(word: str) -> list[str]:
    first, apostrophe, rest = word.partition("'")
    if not apostrophe or first.lower() not in ELIDED:
        return []
    (tokens,) = token_lists(next(Tokenizer(False, rules=2).chunks([word], Workers(1))))
    return tokens if len(tokens) > 1 or not rest else []


def _check_vocabulary(vocabulary: Any) -> tuple[str, ...] | None:
    if vocabulary is None:
        return None
    if not _is_collection(vocabulary) or not len(vocabulary):
        raise ValueError(
            f"vocabulary must be a non-empty list of words or None; got {vocabulary!r}."
        )
    return tuple(dict.fromkeys(as_tokens(vocabulary)))


def _is_collection(value: Any) -> bool:
    sized = isinstance(value, Iterable) and hasattr(value, "__len__")
    return sized and not isinstance(value, str | bytes)


def _in_order(word_counts: WordCounts, limit: int | None = None) -> WordCounts:
    words = word_counts.words
    order = np.array(sorted(range(len(words)), key=words.__getitem__), np.intp)
    order = order[np.argsort(-word_counts.counts[order], kind="stable")]
    return word_counts.take(order[:limit])
