"""From parsed flags to estimators and documents."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import fields
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from .._io.corpus_files import CorpusReader, files_in, is_blank
from .._io.files import check_writable
from .._io.lines import plain_lines
from .._phrase_joiner import PhraseJoiner
from .._runtime.checks import check_integer
from .._runtime.types import FilePath
from .._text.documents import Document, as_tokens

_INPUT_FLAGS = ("vectors", "model", "align_to", "stop_words")
_LANGUAGES = re.compile(
    "arabic|chinese|danish|dutch|finnish|french|german|greek|hindi|hungarian|italian|"
    "japanese|korean|norwegian|polish|portuguese|russian|spanish|swedish|thai|turkish"
)


def configure(estimator: Any, options: Namespace) -> Any:
    """Set each parameter for which there is a flag."""
    flags = vars(options) | {"verbose": shows_progress(options)}
    parameters = {name: flags[name] for name in estimator.get_params() if name in flags}
    if parameters.get("stop_words") is not None:
        parameters["stop_words"] = _stop_words(options.stop_words)
    return estimator.set_params(**parameters)


def shows_progress(options: Namespace) -> bool:
    return sys.stderr.isatty() and not options.quiet


def read_corpus(options: Namespace) -> Iterator[Document]:
    """Stream a document for each line, record or file."""
    for path in options.corpus:
        if path != "-":
            Path(path).stat()  # a misspelt last file should not wait for the others
    baskets = getattr(options, "baskets", False)
    if not (options.header or options.columns or baskets):
        raise ValueError("--no-header needs --column, with a number from 1.")
    for flag in ("--separator", "--short-rows"):
        refuse_without(options, flag, "--column", options.columns)
    refuse_without(options, "--item-separator", "--baskets", baskets)
    if options.skip_lines and options.fields:
        raise ValueError("--skip-lines is for text files and tables, not for --field.")
    check_integer("--skip-lines", options.skip_lines, 0)
    names = {field.name for field in fields(CorpusReader)}
    reader = CorpusReader(**{k: v for k, v in vars(options).items() if k in names})
    return reader.read(options.corpus)


def documents_to_count(options: Namespace, vectorizer: Any) -> Iterator[Document]:
    """Stream the documents that are not blank, with phrases joined if that is asked."""
    vectorizer._options()  # a bad flag should not wait for the reading
    for flag in ("--phrase-min-count", "--phrase-threshold"):
        refuse_without(options, flag, "--phrases", options.phrases)
    documents = filterfalse(is_blank, with_some_text(read_corpus(options), options))
    if not options.phrases:
        return documents
    shared = PhraseJoiner().get_params().keys() & vectorizer.get_params().keys()
    joiner = PhraseJoiner(**{name: getattr(vectorizer, name) for name in shared})
    joiner.set_params(
        min_count=options.phrase_min_count, threshold=options.phrase_threshold
    )
    return joiner._fit_stream(documents)


def with_some_text(
    documents: Iterator[Document], options: Namespace
) -> Iterator[Document]:
    """Pass documents on, and raise at the end if there was nothing to learn from."""
    has_text = False
    for document in documents:
        has_text = has_text or not is_blank(document)
        yield document
    if not has_text:
        names = " or ".join(map(repr, options.columns + options.fields))
        raise ValueError(
            f"There is no text{names and ' under ' + names} in "
            f"{', '.join(options.corpus)}, so there is nothing to learn from."
        )


def refuse_without(options: Namespace, flag: str, other: str, has_other: Any) -> None:
    if flag in options.given.values() and not has_other:
        raise ValueError(f"{flag} does nothing without {other}; give both or neither.")


def check_outputs(options: Namespace, *outputs: str) -> None:
    """Refuse an output that cannot be written, or that the command also reads."""
    corpus = getattr(options, "corpus", [])
    folders = [path for path in corpus if path != "-" and os.path.isdir(path)]
    inputs = [*corpus, *chain.from_iterable(map(files_in, folders))]
    inputs += filter(None, (getattr(options, name, None) for name in _INPUT_FLAGS))
    read = set(map(_identity, inputs)) - {None}
    for output in outputs:
        check_writable(output)
        if _identity(output) in read:
            raise ValueError(f"{output} is an input too; choose another name for it.")
        if read & set(map(_identity, Path(output).resolve().parents)):
            raise ValueError(
                f"{output} is in a folder of the corpus, so the next run would read "
                "it. Write it outside that folder."
            )
    if len({Path(output).resolve() for output in outputs}) < len(outputs):
        raise ValueError(f"{outputs[0]} is named for two outputs; rename one.")


def _identity(path: FilePath) -> tuple[int, int] | None:
    """Tell a file under any of its names, and also as standard input."""
    try:
        status = os.stat(sys.stdin.fileno() if path == "-" else path)
    except (OSError, ValueError):
        return None
    # Some network drives of Windows number no files.
    return status.st_dev, status.st_ino or hash(Path(path).resolve())


def _stop_words(text: str) -> str | list[str] | None:
    if text.lower() in ("english", "none"):
        return "english" if text.lower() == "english" else None
    if os.path.exists(text):
        try:
            lines = [line for _, line in plain_lines(text, "utf-8")]
        except ValueError as error:
            problem = str(error).partition(". ")[0]
            raise ValueError(f"{problem}. Save the stop words as UTF-8.") from None
        text = " ".join(re.split(r"(?<!\S)#|\|", line)[0] for line in lines)  # comments
        return as_tokens(word.strip('[]"') for word in re.split(r"[\s,;]+", text))
    words = as_tokens(word.strip() for word in text.split(","))
    names = [word for word in words if word.lower() != "english"]
    if (
        "," not in text
        or any(re.search(r"\.(txt|csv|lst|json)$", name, re.I) for name in names)
        or (len(words) > 1 and all(_LANGUAGES.fullmatch(x.lower()) for x in names))
    ):
        raise ValueError(
            f"--stop-words {text}: No such file, and the only built-in list is "
            "english. Give one file of words, or words with a comma after each."
        )
    return words + list(ENGLISH_STOP_WORDS) * (len(names) < len(words))
