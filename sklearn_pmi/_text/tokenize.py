"""Documents to token ids, a chunk at a time."""

import functools
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._runtime.checks import check_bool, check_callable
from .._runtime.threads import Workers
from .._runtime.types import Array
from . import numbering_kernel, tokenize_kernel
from .documents import Document, as_tokens, is_sequence
from .rules import RULES, UNSPACED, rules_of
from .token_runs import Runs, is_symbol, with_breaks, without_runs

END = -1
# In characters. Larger chunks have fewer distinct words between them for Python to
# handle; smaller ones share out better among threads.
_CHUNK_SIZE = 2**23


class Forms(NamedTuple):
    """Words that are still in the native table, where merging them costs least."""

    table: tokenize_kernel.Forms
    fold: Callable[[str], str]  # finishes the forms that are not ASCII

    def words(self, start: int = 0) -> list[str]:
        return self.table.words(start, self.fold)


class Scanned(list[str]):
    """Words of which the built-in tokeniser found some."""


class Chunk(NamedTuple):
    """Some documents as positions in `words`, with END after each document."""

    ids: Array
    distinct: list[str] | Forms

    def words(self) -> list[str]:
        """List the words. One that was written in several ways may be repeated."""
        distinct = self.distinct
        return distinct.words() if isinstance(distinct, Forms) else list(distinct)

    def tokens(self, numbers: Array) -> Array:
        """Give the ids as kernels take them: after an END, word i as numbers[i]."""
        tokens = np.empty(1 + len(self.ids), np.int32)
        tokens[0] = END
        numbering_kernel.renumber(self.ids, numbers, tokens[1:])
        return tokens

    def compact(self) -> "Chunk":
        """Copy it for keeping: the ids may be a view, and a native table has slack."""
        small = isinstance(self.distinct, Forms) and self.n_words < 1000
        return Chunk(self.ids.copy(), Scanned(self.words()) if small else self.distinct)

    @property
    def n_words(self) -> int:
        distinct = self.distinct
        return distinct.table.count if isinstance(distinct, Forms) else len(distinct)


@dataclass(frozen=True)
class Tokenizer:
    """The tokenising options that the estimators share."""

    lowercase: bool = True
    preprocessor: Callable[[str], str] | None = None
    token_pattern: str | None = None
    tokenizer: Callable[[str], Iterable[str]] | str | None = None
    rules: int = RULES
    symbols: bool = False  # whether punctuation and emoji are tokens too
    breaks: bool = False  # whether a BREAK stands for them instead
    stop_words: tuple[str, ...] = ()  # those that may not be one token as they stand

    @classmethod
    def of(cls, estimator: Any) -> "Tokenizer":
        """Check and collect an estimator's options."""
        check_bool("lowercase", estimator.lowercase)
        check_callable("preprocessor", estimator.preprocessor)
        check_callable("tokenizer", estimator.tokenizer, "cjk")
        if estimator.token_pattern is not None:
            _check_pattern(estimator.token_pattern)
        return cls(
            estimator.lowercase,
            estimator.preprocessor,
            estimator.token_pattern,
            estimator.tokenizer,
            estimator._rules,
            stop_words=_doubtful_stop_words(estimator),
        )

    def settings(self) -> dict[str, Any]:
        """Give the options as JSON values. Of a user's function, only its use shows."""
        pattern = self.token_pattern
        if isinstance(pattern, re.Pattern):
            flags = "".join(x for x in "AIMSX" if pattern.flags & re.RegexFlag[x])
            pattern = (f"(?{flags.lower()})" if flags else "") + pattern.pattern
        hooks = {"preprocessor": self.preprocessor, "tokenizer": self.tokenizer}
        return {
            "rules": self.rules,
            "lowercase": bool(self.lowercase),
            "symbols": self.symbols,
            "token_pattern": pattern,
            "tokenizer": None if callable(self.tokenizer) else self.tokenizer,
            "functions": [name for name, hook in hooks.items() if callable(hook)],
        }

    @property
    def is_native(self) -> bool:
        """Tell if the built-in tokeniser finds the words, and not the user's."""
        return not (callable(self.tokenizer) or self.token_pattern)

    def chunks(
        self, documents: Iterable[Document], workers: Workers
    ) -> Iterator[Chunk]:
        """Tokenise documents. A user's functions run on the calling thread alone."""
        runs = self.stop_runs() if self.stop_words else {}
        encode = functools.partial(self._encode, runs=runs)
        if self.preprocessor or not self.is_native:
            documents = (self._prepare(document, runs) for document in documents)
        elif type(documents) is list and len(documents) == 1:  # as a server sends it
            return iter([encode(documents)])
        return workers.map(encode, batches(documents, _CHUNK_SIZE), "Tokenising")

    def fold(self, word: str) -> str:
        """Give a word in the normal form of the built-in tokeniser."""
        rules = rules_of(self.rules)
        return rules.normal_form.token(self.lowercase, rules.respell(word))

    def unaccented(self, words: list[str]) -> list[str]:
        """Give the words without their accents, as many people type them."""
        table = rules_of(self.rules).unaccented
        if not table or "".join(words).isascii():
            return words
        return [word if word.isascii() else word.translate(table) for word in words]

    def with_normal_forms(self, rows: Mapping[str, int]) -> Mapping[str, int]:
        """Add to the rows of outside words the tokens that those words would become."""
        if not rules_of(self.rules).folds_outside_words:
            return rows
        odd = [word for word in rows if not (word.isascii() and word.islower())]
        # In reverse, so that the first and most frequent word wins.
        others = {self.fold(word): rows[word] for word in reversed(odd)}
        return rows if others.keys() <= rows.keys() else {**others, **rows}

    def stop_runs(self) -> Runs:
        """Give the stop words that no one term stands for, by their first token."""
        hashable = all(isinstance(x, Hashable) for x in vars(self).values())
        return _stop_runs(self) if hashable else _stop_runs.__wrapped__(self)

    def _prepare(self, document: Document, runs: Runs | None = None) -> Document:
        if not (document and isinstance(document, str)):
            return document
        if self.preprocessor:
            document = self.preprocessor(document)
            if not isinstance(document, str):
                raise TypeError(
                    f"preprocessor must return a str, not {type(document).__name__}; "
                    "a function that splits text is a tokenizer."
                )
        if self.is_native:
            return str(document)
        tokens = self._split_as_asked(document)
        return without_runs(tokens, runs) if runs else tokens

    def _split_as_asked(self, document: str) -> list[str]:
        rules = rules_of(self.rules)
        text = rules.normal_form.text(self.lowercase, rules.respell(document))
        if callable(self.tokenizer):
            tokens = _returned_tokens(self.tokenizer(text))
        else:
            pattern: str | re.Pattern[str] = self.token_pattern or ""
            if rules.folds_matches:
                pattern = _with_plain_apostrophes(pattern)
            tokens = as_tokens(re.findall(pattern, text))
        if self.breaks:
            tokens = with_breaks(tokens, text, rules.roles)
        if text.isascii():
            return tokens
        if callable(self.tokenizer):
            return [token.translate(rules.single_respellings) for token in tokens]
        if rules.folds_matches:
            tokens = [x if x.isascii() else self.fold(x) for x in tokens]
        if self.tokenizer == "cjk":
            return [part for token in tokens for part in self._split_unspaced(token)]
        return tokens

    def _split_unspaced(self, token: str) -> list[str]:
        if not UNSPACED.search(token):
            return [token]
        return next(token_lists(self._scan([token])))

    def _encode(self, batch: list[Document], runs: Runs | None = None) -> Chunk:
        if not runs and set(map(type, batch)) == {str}:
            return self._scan(batch)
        texts = [document for document in batch if isinstance(document, str)]
        split = token_lists(self._scan(texts))
        if runs:
            split = (without_runs(tokens, runs) for tokens in split)
        lists = [next(split) if isinstance(d, str) else d for d in batch]
        ids, words = numbering_kernel.number(list(chain.from_iterable(lists)), {})
        ids = np.insert(ids, np.cumsum(list(map(len, lists)), dtype=np.int64), END)
        return Chunk(ids, Scanned(words) if any(texts) else words)

    def _scan(self, texts: list[Any]) -> Chunk:
        rules = rules_of(self.rules)
        if rules.respeller:
            texts = list(map(rules.respeller.replace, texts))
        ids, table = _scanner(self.rules).scan(
            texts, self.lowercase, self.tokenizer == "cjk", self.symbols, self.breaks
        )
        finish = functools.partial(rules.normal_form.token, self.lowercase)
        return Chunk(ids, Forms(table, finish))


@functools.cache
def _scanner(version: int) -> tokenize_kernel.Scanner:
    return tokenize_kernel.Scanner(rules_of(version))


def _returned_tokens(result: Any) -> list[str]:
    if not is_sequence(result):
        raise TypeError(
            f"tokenizer must return a list of tokens, not {type(result).__name__}. A "
            "function from text to text is a preprocessor. Of a tokeniser from "
            "transformers, pass the method tokenize."
        )
    return as_tokens(result)


def _doubtful_stop_words(estimator: Any) -> tuple[str, ...]:
    words = estimator.stop_words
    in_a_row = rules_of(estimator._rules).split_stop_words == "in a row"
    if not (in_a_row and is_sequence(words) and hasattr(words, "__len__")):
        return ()
    if estimator.token_pattern or callable(estimator.tokenizer):
        return tuple(as_tokens(words))
    return tuple(x for x in as_tokens(words) if not (x.isascii() and x.isalnum()))


@functools.lru_cache(8)
def _stop_runs(tokenizer: Tokenizer) -> Runs:
    words, roles = tokenizer.stop_words, rules_of(tokenizer.rules).roles
    runs: Runs = {}
    split = token_lists(tokenizer._encode(list(map(tokenizer._prepare, words))))
    for word, tokens in zip(words, split, strict=True):
        # A symbol is a term, but so is each run of it.
        if tokens and (
            tokens != [tokenizer.fold(word.strip())] or is_symbol(tokens[0][0], roles)
        ):
            runs.setdefault(tokens[0], []).append(tokens)
    return runs


@functools.lru_cache(32)
def _with_plain_apostrophes(pattern: str | re.Pattern[str]) -> re.Pattern[str]:
    """Let a pattern that looks for a curly apostrophe find it once it is straight."""
    pattern = re.compile(pattern)
    curly = r"[\u02bc\u2018\u2019]|\\u(?:02b[cC]|201[89])"
    # The end of a range stays, since the range would change.
    plain = re.sub(rf"(?<!-)(?:{curly})(?!-[^]])", "'", pattern.pattern)
    return re.compile(plain, pattern.flags)


def merge_settings(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Give the settings of a sum of counts, which only their rules may differ in."""
    shared = [name for name in first if name in second and name != "rules"]
    if differing := [name for name in shared if first[name] != second[name]]:
        cause = ", ".join(f"{n}={first[n]!r} and {second[n]!r}" for n in differing)
        raise ValueError(
            f"Counts of text that is tokenised differently ({cause}) do not go "
            "together, since one word would be two terms. Use the same settings for "
            "both, or count the text again."
        )
    return second | first | {"rules": max(first["rules"], second["rules"])}


def token_lists(chunk: Chunk) -> Iterator[list[str]]:
    """List the tokens of each document of a chunk."""
    tokens = np.array([*chunk.words(), ""], dtype=object)[chunk.ids].tolist()
    start = 0
    for end in np.flatnonzero(chunk.ids == END).tolist():
        yield tokens[start:end]
        start = end + 1


def batches(documents: Iterable[Document], limit: int) -> Iterator[list[Document]]:
    """Group documents into lists of about `limit` characters."""
    stream = iter(documents)
    return iter(lambda: numbering_kernel.take_batch(stream, limit), [])


def _check_pattern(pattern: Any) -> None:
    try:
        groups = re.compile(pattern).groups
    except (re.error, TypeError) as error:
        raise ValueError(
            f"token_pattern must be a regular expression; got {pattern!r} ({error})."
        ) from None
    if groups > 1:
        raise ValueError(
            f"token_pattern has {groups} capturing groups, and only one can be the "
            "token. Write the others as (?:...)."
        )
