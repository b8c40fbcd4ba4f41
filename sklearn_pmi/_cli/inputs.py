"""From parsed flags to estimators and documents."""

import os
import re
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from .._io.corpus_files import CorpusReader, is_blank
from .._io.files import check_writable, numbered_lines
from .._phrase_joiner import PhraseJoiner
from .._text.documents import Document, as_tokens

_LANGUAGES = ("de", "en", "es", "fr", "ja", "nl", "pt", "ru", "zh", "thai")


def configure(estimator: Any, options: Namespace) -> Any:
    """Set each parameter for which there is a flag."""
    flags = vars(options) | {"verbose": shows_progress(options)}
    parameters = {name: flags[name] for name in estimator.get_params() if name in flags}
    if parameters.get("stop_words") is not None:
        parameters["stop_words"] = _stop_words(options.stop_words, options.encoding)
    return estimator.set_params(**parameters)


def shows_progress(options: Namespace) -> bool:
    return sys.stderr.isatty() and not options.quiet


def read_corpus(options: Namespace) -> Iterator[Document]:
    """Stream a document for each line, record or file."""
    for path in options.corpus:
        if path != "-":
            Path(path).stat()  # a misspelt last file should not wait for the others
    baskets = getattr(options, "baskets", False)
    if not (options.header or options.column or baskets):
        raise ValueError("--no-header needs --column, with a number from 1.")
    reader = CorpusReader(
        options.column,
        options.field,
        options.encoding,
        options.header,
        options.quoting,
        baskets,
    )
    return reader.read(options.corpus)


def documents_to_count(options: Namespace, vectorizer: Any) -> Iterator[Document]:
    """Stream the documents that are not blank, with phrases joined if that is asked."""
    vectorizer._options()  # a bad flag should not wait for the reading
    documents = (x for x in read_corpus(options) if not is_blank(x))
    if not options.phrases:
        return documents
    shared = PhraseJoiner().get_params().keys() & vectorizer.get_params().keys()
    joiner = PhraseJoiner(**{name: getattr(vectorizer, name) for name in shared})
    joiner.set_params(
        min_count=options.phrase_min_count, threshold=options.phrase_threshold
    )
    return joiner._fit_stream(documents)


def check_output(output: str, inputs: list[str]) -> None:
    check_writable(output)
    if any(Path(output).resolve() == Path(path).resolve() for path in inputs):
        raise ValueError(f"{output} is an input too; choose another name for -o.")


def _stop_words(text: str, encoding: str) -> str | list[str]:
    if text.lower() == "english":
        return "english"
    if os.path.isfile(text) or (
        "," not in text and re.search(r"\w[/\\]\w|\w\.(txt|csv|lst)$", text, re.I)
    ):
        try:
            lines = list(numbered_lines(text, "utf-8"))
        except ValueError:  # it may have been saved as the corpus was
            lines = list(numbered_lines(text, encoding))
        text = " ".join(re.split("[#|]", line)[0] for _, line in lines)  # no comments
        return as_tokens(word.strip('"') for word in re.split(r"[\s,;]+", text.strip()))
    if "," not in text and (len(text) > 4 or text.lower() in _LANGUAGES):
        warnings.warn(
            f"Only English is built in, so --stop-words {text} drops just the word "
            f"{text!r}. Give a file of words, or end the word with a comma.",
            stacklevel=1,
        )
    words = [word.strip() for word in text.split(",")]
    return words + list(ENGLISH_STOP_WORDS) * ("english" in words)
