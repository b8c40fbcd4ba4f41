"""Flags that several subcommands share, and the types of their values."""

import argparse
from collections.abc import Callable
from typing import Any

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._counting.window import WEIGHTINGS
from .._io.tables import QUOTINGS
from .._io.vector_files import DECODING_ERRORS, FORMATS
from .._phrase_joiner import PhraseJoiner


class Given(argparse.Action):
    """Stores a value, and notes that its flag was typed, though with its default."""

    def __call__(self, parser: Any, options: Any, value: Any, flag: Any = None) -> None:
        setattr(options, self.dest, self.const if self.nargs == 0 else value)
        options.given = options.given | {self.dest: flag}


def add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        nargs="+",
        metavar="CORPUS",
        help="a text file with a document a line; a CSV, TSV, JSON or Parquet file; a "
        "folder with a document a file; or - for standard input",
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    group = parser.add_argument_group("reading the corpus")
    source = group.add_mutually_exclusive_group()
    for flag, kinds in [("column", "CSV, TSV or Parquet"), ("field", "JSON records")]:
        source.add_argument(
            f"--{flag}",
            dest=f"{flag}s",
            action="append",
            default=[],
            metavar="NAME",
            help=f"read this {flag} of {kinds}; repeat it to join several",
        )
    group.add_argument(
        "--no-header",
        dest="header",
        action="store_false",
        help="the table has no header, and --column is a number from 1",
    )
    group.add_argument(
        "--separator",
        action=Given,
        type=_separator,
        metavar="C",
        help="what parts the columns: a character, tab or space (default: a comma, "
        "semicolon, tab or bar, as the header shows)",
    )
    group.add_argument(
        "--skip-lines",
        type=int,
        default=0,
        metavar="N",
        help="pass over the first N lines of each text file or table",
    )
    group.add_argument(
        "--short-rows",
        action=Given,
        nargs=0,
        const=True,
        default=False,
        help="a row of a table may leave out its last cells",
    )
    group.add_argument(
        "--quoting",
        choices=QUOTINGS,
        default="auto",
        help="csv obeys double quotes; none takes them as text, and reads a row a "
        "line; auto obeys them, and stops where that could lose rows (default: auto)",
    )
    group.add_argument("--encoding", default="utf-8", help="(default: utf-8)")


def add_counting(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what a token is")
    kind = group.add_mutually_exclusive_group()
    kind.add_argument(
        "--baskets",
        action="store_true",
        help="each line lists items, parted by commas, semicolons, tabs or bars, or "
        "else by spaces; there is no header, and other defaults suit baskets",
    )
    kind.add_argument(
        "--phrases", action="store_true", help="join phrases, such as new_york"
    )
    group.add_argument(
        "--item-separator",
        action=Given,
        type=_separator,
        metavar="C",
        help="what parts the items of a basket: a character, tab or space",
    )
    for name, type_ in [("min_count", int), ("threshold", float)]:
        group.add_argument(
            f"--phrase-{name.replace('_', '-')}",
            action=Given,
            type=type_,
            default=getattr(PhraseJoiner(), name),
            metavar="X",
            help=f"the {name} of PhraseJoiner, with --phrases (default: %(default)s)",
        )
    add_text_parameters(
        parser,
        CooccurrenceVectorizer(),
        window_weighting=(list(WEIGHTINGS), "weight by distance"),
        max_contexts=(number_or(int, none=None), "most contexts to keep; or none"),
    )


def add_text_parameters(
    parser: argparse.ArgumentParser, estimator: Any, **flags: tuple[Any, str]
) -> None:
    group = add_parameters(
        parser,
        estimator,
        **flags,
        window=(
            number_or(int, none=None),
            "greatest distance; none is the whole document",
        ),
        min_count=(number_or(int, auto="auto"), "drop rarer words"),
        max_df=(_count_or_share, "drop words in more documents: a share or a count"),
        max_features=(number_or(int, none=None), "most words to keep"),
        token_pattern=(str, "regular expression for a token"),
        tokenizer=(_tokenizer, "cjk splits Chinese, Japanese and Thai; or none"),
        stop_words=(str, "a file of words, words parted by commas, or english"),
        n_jobs=(int, "threads; None uses the cores"),
    )
    group.add_argument(
        "--no-lowercase",
        dest="lowercase",
        action=Given,
        nargs=0,
        const=False,
        default=True,
        help="keep capitals",
    )


def add_parameters(
    parser: argparse.ArgumentParser, estimator: Any, **flags: tuple[Any, str]
) -> Any:
    """Add a flag for each named parameter, with the estimator's own default."""
    group = parser.add_argument_group(f"parameters of {type(estimator).__name__}")
    for name, (kind, text) in flags.items():
        values: Any = (
            {"type": kind, "metavar": "X"} if callable(kind) else {"choices": kind}
        )
        group.add_argument(
            "--" + name.replace("_", "-"),
            action=Given,
            default=getattr(estimator, name),
            help=text + " (default: %(default)s)",
            **values,
        )
    return group


def add_vectors(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("vectors", metavar="VECTORS", help="a file of word vectors")
    parser.add_argument("--format", choices=FORMATS[:-1], help="overrides the suffix")
    parser.add_argument("--limit", type=int, metavar="N", help="read the first N words")
    parser.add_argument("--encoding", default="utf-8", help="(default: utf-8)")
    parser.add_argument(
        "--errors",
        choices=DECODING_ERRORS,
        default="strict",
        help="what to do with a word that is not in that encoding (default: strict)",
    )


def add_output(parser: argparse.ArgumentParser, name: str, text: str) -> None:
    parser.add_argument("-o", "--output", required=True, metavar=name, help=text)


def add_topn(parser: argparse.ArgumentParser, default: int) -> None:
    text = f"how many to list (default: {default})"
    parser.add_argument(
        "-n", "--topn", type=int, default=default, metavar="N", help=text
    )


def number_or(kind: type, **words: Any) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        return words[text.lower()] if text.lower() in words else kind(text)

    convert.__name__ = " or ".join([kind.__name__, *words])  # shown in errors
    return convert


def _count_or_share(text: str) -> float:
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None


def _separator(text: str) -> str:
    text = {"tab": "\t", r"\t": "\t", "space": " "}.get(text.lower(), text)
    if len(text) != 1 or text in '"\r\n':
        raise argparse.ArgumentTypeError(f"{text!r} is not one character, tab or space")
    return text


def _tokenizer(text: str) -> str | None:
    if text.lower() not in ("cjk", "none"):
        raise argparse.ArgumentTypeError(f"{text!r} is neither cjk nor none")
    return "cjk" if text.lower() == "cjk" else None
