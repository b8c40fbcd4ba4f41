"""From parsed flags to estimators, documents and the names of outputs."""

import os
import re
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from dataclasses import fields
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any, TypeAlias

from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from .._io.archive import kind_of
from .._io.corpus_files import CorpusReader, Record, files_in, is_blank
from .._io.files import check_writable
from .._io.lines import plain_lines
from .._phrase_joiner import PhraseJoiner
from .._pmi_classifier import PMIClassifier
from .._pmi_vectorizer import PMIVectorizer
from .._runtime.checks import check_integer
from .._runtime.types import FilePath
from .._target_pmi_vectorizer import TargetPMIVectorizer
from .._text.documents import Document, as_tokens

Report: TypeAlias = tuple[Any, Iterable[str]]  # data for --json, and lines to read

MODELS = {x.__name__: x for x in (PMIClassifier, PMIVectorizer, TargetPMIVectorizer)}
_BATCH_CHARACTERS, _BATCH_VALUES = 2**23, 2**22
_INPUT_FLAGS = ("vectors", "model", "pretrained", "align_to", "stop_words")
_NEEDS = {
    **dict.fromkeys(["--separator", "--short-rows"], ("--column",)),
    **dict.fromkeys(["--label", "--keep"], ("--column", "--field")),
    **dict.fromkeys(["--phrase-min-count", "--phrase-threshold"], ("--phrases",)),
    "--no-header": ("--column", "--baskets"),
    "--item-separator": ("--baskets",),
}
_LANGUAGES = re.compile(
    "arabic|chinese|danish|dutch|finnish|french|german|greek|hindi|hungarian|italian|"
    "japanese|korean|norwegian|polish|portuguese|russian|spanish|swedish|thai|turkish"
)


def configure(estimator: Any, options: Namespace) -> Any:
    """Set each parameter for which there is a flag."""
    flags = vars(options) | {"verbose": _shows_progress(options)}
    parameters = {name: flags[name] for name in estimator.get_params() if name in flags}
    if parameters.get("stop_words") is not None:
        parameters["stop_words"] = _stop_words(options.stop_words)
    return estimator.set_params(**parameters)


def wrote(outputs: list[str], text: str, **figures: Any) -> Report:
    """Report new files, with a `text` that has a place for each figure."""
    line = f"Wrote {' and '.join(outputs)}: {text.format(**figures)}"
    return figures | {"output": outputs[0]}, [line]


def load_model(path: str) -> Any:
    return MODELS.get(kind_of(path) or "", PMIVectorizer).load(path)


def read_corpus(options: Namespace) -> Iterator[Record]:
    """Stream a record for each line, row or file."""
    for path in options.corpus:
        if path != "-":
            Path(path).stat()  # a misspelt last file should not wait for the others
    for flag, needs in _NEEDS.items():
        if flag in options.given and options.given.isdisjoint(needs):
            raise ValueError(f"{flag} does nothing without {' or '.join(needs)}.")
    if options.skip_lines and options.fields:
        raise ValueError("--skip-lines is for text files and tables, not for --field.")
    check_integer("--skip-lines", options.skip_lines, 0)
    names = {field.name for field in fields(CorpusReader)}
    reader = CorpusReader(**{k: v for k, v in vars(options).items() if k in names})
    return reader.records(options.corpus)


def in_batches(
    records: Iterable[Record], width: int, options: Namespace
) -> Iterator[list[Record]]:
    """Group records so that neither their text nor `width` numbers each take much."""
    from tqdm.auto import tqdm

    batch, size = [], 0
    for record in tqdm(records, unit=" rows", disable=not _shows_progress(options)):
        batch.append(record)
        size += len(record.document)
        if size >= _BATCH_CHARACTERS or len(batch) * max(width, 256) >= _BATCH_VALUES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def with_kept(names: list[str], options: Namespace) -> list[str]:
    """Put the kept columns first, under names that no other column has."""
    kept: list[str] = []
    for name in options.keep:
        while name in kept + names:
            name = f"kept_{name}"
        kept.append(name)
    return kept + names


def documents_to_count(options: Namespace, vectorizer: Any) -> Iterator[Document]:
    """Stream the documents that are not blank, with phrases joined if that is asked."""
    vectorizer._options()  # a bad flag should not wait for the reading
    documents = filterfalse(is_blank, documents_to_learn(read_corpus(options), options))
    if not options.phrases:
        return documents
    shared = PhraseJoiner().get_params().keys() & vectorizer.get_params().keys()
    joiner = PhraseJoiner(**{name: getattr(vectorizer, name) for name in shared})
    joiner.min_count = options.phrase_min_count
    joiner.threshold = options.phrase_threshold
    return joiner._fit_stream(documents)


def documents_to_learn(
    records: Iterable[Record], options: Namespace
) -> Iterator[Document]:
    """Pass the documents on, and raise at the end if there was nothing to learn."""
    has_text, lacks_pair = False, getattr(options, "baskets", False)
    for document, _, _ in records:
        has_text = has_text or not is_blank(document)
        lacks_pair = lacks_pair and len(set(document)) < 2
        yield document
    if not has_text:
        names = " or ".join(map(repr, options.columns + options.fields))
        raise ValueError(
            f"There is no text{names and ' under ' + names} in "
            f"{', '.join(options.corpus)}, so there is nothing to learn from."
        )
    if lacks_pair:
        raise ValueError(
            "No basket has two items, so there is nothing to learn from. Group the "
            "items of each order on one line or in one cell, or give --item-separator."
        )


def check_model_name(path: str) -> None:
    if Path(path).suffix.lower() not in (".npz", ""):
        raise ValueError(
            f"Cannot save a model as {path}. Name it .npz; export turns that into ONNX."
        )


def _shows_progress(options: Namespace) -> bool:
    return sys.stderr.isatty() and not options.quiet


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
