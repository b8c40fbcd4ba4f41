"""Flags that several subcommands share, and the types of their values."""

import argparse
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._counting.window import WEIGHTINGS
from .._io.tables import QUOTINGS
from .._io.vector_files import DECODING_ERRORS, FORMATS
from .._phrase_joiner import PhraseJoiner


def add(
    parser: Any, usage: str, text: str, kind: Any = str, default: Any = None, **how: Any
) -> None:
    """Add a flag as in "-n --topn N". Its `kind` is a type, or else its choices."""
    *flags, metavar = usage.split()
    how |= {"type": kind, "metavar": metavar} if callable(kind) else {"choices": kind}
    if default == []:  # a flag that may be repeated
        how["action"] = "extend" if "nargs" in how else "append"
    elif default is not None:
        text += " (default: %(default)s)"
    parser.add_argument(*flags, default=default, help=text, **how)


def add_switch(parser: Any, flag: str, text: str) -> None:
    """Add a flag with no value. One that starts with --no- turns its option off."""
    action = "store_false" if flag.startswith("--no-") else "store_true"
    parser.add_argument(flag, action=action, dest=option_of(flag), help=text)


def option_of(flag: str) -> str:
    return flag.removeprefix("--").removeprefix("no-").replace("-", "_")


def add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        nargs="+",
        metavar="CORPUS",
        help="a text file with a document a line; a CSV, TSV, JSON or Parquet file; a "
        "folder with a document a file; or - for standard input",
    )
    add_switch(parser, "--quiet", "show no progress")
    group = parser.add_argument_group("reading the corpus")
    source = group.add_mutually_exclusive_group()
    text = "the text of a table; repeat it to join several"
    add(source, "--column NAME", text, str, [], dest="columns")
    add(source, "--field NAME", "the same for JSON records", str, [], dest="fields")
    add_switch(group, "--no-header", "there is no header; columns are numbers from 1")
    text = "a character, tab or space (default: , ; | or tab, as the header shows)"
    add(group, "--separator C", text, _separator)
    add(group, "--skip-lines N", "skip so many lines of each text or table", int, 0)
    add_switch(group, "--short-rows", "a row of a table may leave out its last cells")
    text = "csv obeys quotes, none takes them as text, auto stops where it is in doubt"
    add(group, "--quoting Q", text, QUOTINGS, "auto")
    add(group, "--encoding NAME", "the encoding of the text", str, "utf-8")


def add_counting(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what a token is")
    kind = group.add_mutually_exclusive_group()
    add_switch(kind, "--baskets", "each line lists items; some defaults then differ")
    add_switch(kind, "--phrases", "join phrases, such as new_york")
    text = "a character, tab or space (default: , ; | or tab, or else space)"
    add(group, "--item-separator C", text, _separator)
    text, joiner = "as in PhraseJoiner", PhraseJoiner()
    add(group, "--phrase-min-count N", text, int, joiner.min_count)
    add(group, "--phrase-threshold X", text, float, joiner.threshold)
    add_text_parameters(
        parser,
        CooccurrenceVectorizer(),
        window_weighting=("weight by distance", list(WEIGHTINGS)),
        max_contexts=("most contexts to keep; or none", one_of(int, none=None)),
    )


def add_text_parameters(
    parser: argparse.ArgumentParser, estimator: Any, **flags: tuple[str, Any]
) -> None:
    group = add_parameters(
        parser,
        estimator,
        **flags,
        window=("greatest distance; none for no limit", one_of(int, none=None)),
        min_count=("drop rarer words", one_of(int, auto="auto")),
        max_df=("drop words in more documents: a count or a share", one_of(int, float)),
        max_features=("most words to keep", one_of(int, none=None)),
        token_pattern=("regular expression for a token", str),
        tokenizer=("cjk splits Chinese, Japanese, Thai", one_of(cjk="cjk", none=None)),
        stop_words=("a file of words, words separated by commas, or english", str),
        n_jobs=("threads; without it, one for each core", int),
    )
    add_switch(group, "--no-lowercase", "keep capitals")


def add_parameters(
    parser: argparse.ArgumentParser, estimator: Any, **flags: tuple[str, Any]
) -> Any:
    """Add a flag for each named parameter, with the estimator's own default."""
    group = parser.add_argument_group(f"parameters of {type(estimator).__name__}")
    for name, (text, kind) in flags.items():
        flag = "--" + name.replace("_", "-")
        add(group, f"{flag} X", text, kind, getattr(estimator, name))
    return group


def add_vectors(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("vectors", metavar="VECTORS", help="word vectors, or a model")
    add(parser, "--format F", "overrides the suffix", FORMATS[:-1])
    add(parser, "--limit N", "read the first N words", int)
    add(parser, "--encoding NAME", "the encoding of the words", str, "utf-8")
    add(parser, "--errors E", "what to do with other bytes", DECODING_ERRORS, "strict")


def add_output(parser: argparse.ArgumentParser, name: str, text: str) -> None:
    add(parser, f"-o --output {name}", text, required=True)


def one_of(*kinds: type, **words: Any) -> Callable[[str], Any]:
    """Make a type that gives the value of a word, or else the first kind that fits."""

    def convert(text: str) -> Any:
        if text.lower() in words:
            return words[text.lower()]
        for kind in kinds:
            with suppress(ValueError):
                return kind(text)
        raise ValueError(text)

    convert.__name__ = " or ".join([*(x.__name__ for x in kinds), *words])  # in errors
    return convert


def _separator(text: str) -> str:
    text = {"tab": "\t", r"\t": "\t", "space": " "}.get(text.lower(), text)
    if len(text) != 1 or text in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one character, tab or space")
    return text
