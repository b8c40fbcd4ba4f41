"""The ``sklearn-pmi`` command: its arguments, and how it reports."""

import argparse
import io
import json
import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from .. import __version__
from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._counting.window import WEIGHTINGS
from .._embedding.pmi import SCHEMES
from .._io.vector_files import FORMATS
from .._pmi_svd_embedder import PMISVDEmbedder
from . import commands

_PROGRAM = "sklearn-pmi"


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _report("warning", message)
            result, lines = options.run(options)
            for line in [json.dumps(result)] if options.json else lines:
                print(line, flush=True)
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        _report("error", "interrupted")
        return 130
    except OSError as error:
        _report(
            "error", f"{error.filename}: {error.strerror}" if error.filename else error
        )
        return 1
    except (ValueError, LookupError, MemoryError, ImportError) as error:
        _report("error", error)
        return 1
    return 0


def _report(level: str, message: object) -> None:
    print(f"{_PROGRAM}: {level}:", *str(message).splitlines(), file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _report("error", f"{message} (see {self.prog} --help)")
        sys.exit(2)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog=_PROGRAM, description="Word vectors from your own text.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], Any]) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(
            run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        sub.set_defaults(run=run, json=False)
        if run is not commands.demo:
            sub.add_argument("--json", action="store_true", help="print JSON")
        return sub

    command(commands.demo)

    train = command(commands.train)
    _add_corpus(train)
    _add_output(train, "VECTORS", "a .npz, .txt, .vec, .bin or .tsv file")
    train.add_argument("--format", choices=FORMATS, help="overrides the suffix")
    train.add_argument("--scheduler", metavar="ADDRESS", help="count on a Dask cluster")
    _add_parameters(
        train,
        PMISVDEmbedder(),
        n_components=(int, "length of a vector"),
        pmi=(list(SCHEMES), "how counts are weighted"),
        shift=(float, "divides the probability ratio"),
        context_smoothing=(float, "power of the context distribution"),
        frequency_threshold=(
            _or(float, none=None),
            "damp more frequent words; or none",
        ),
        frequency_power=(float, "emphasis on well-observed words"),
        singular_value_power=(float, "power of the singular values"),
        subword_weight=(float, "weight of spelling; 0 for none"),
        random_state=(int, "seed of the solver"),
    )

    similar = command(commands.similar)
    _add_vectors(similar)
    similar.add_argument("words", nargs="+", metavar="WORD", help="words to add")
    similar.add_argument(
        "--negative", nargs="+", default=[], metavar="WORD", help="words to subtract"
    )
    similar.add_argument(
        "--infer", action="store_true", help="guess unknown words from their spelling"
    )
    _add_topn(similar, 10)

    analogy = command(commands.analogy)
    _add_vectors(analogy)
    for name in "ABC":
        analogy.add_argument(name)
    _add_topn(analogy, 10)

    pairs = command(commands.pairs)
    _add_corpus(pairs)
    _add_topn(pairs, 20)
    pairs.add_argument(
        "--min-pair-count",
        type=_or(float, auto="auto"),
        default="auto",
        metavar="X",
        help="leave out pairs with a lower weighted count (default: auto)",
    )

    evaluate = command(commands.evaluate)
    _add_vectors(evaluate)
    for flag, what in [("--similarity", "rated pairs"), ("--analogies", "questions")]:
        evaluate.add_argument(
            flag, nargs="+", action="extend", default=[], metavar="FILE", help=what
        )
    evaluate.add_argument("--method", choices=["3cosadd", "3cosmul"], default="3cosadd")
    evaluate.add_argument(
        "--max-words", type=int, metavar="N", help="ask analogies of the first N words"
    )

    plot = command(commands.plot)
    _add_vectors(plot)
    plot.add_argument("words", nargs="+", metavar="WORD")
    _add_output(plot, "PICTURE", "a .png, .svg or .pdf file")
    _add_topn(plot, 5)
    return parser


def _add_corpus(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "corpus",
        nargs="+",
        metavar="CORPUS",
        help="files with a document a line, compressed or not; - is standard input",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--column", metavar="NAME", help="read this column of CSV or TSV"
    )
    source.add_argument("--field", metavar="NAME", help="read this field of JSON Lines")
    parser.add_argument("--encoding", default="utf-8", help="(default: utf-8)")
    parser.add_argument("--quiet", action="store_true", help="show no progress")
    group = _add_parameters(
        parser,
        CooccurrenceVectorizer(),
        window=(_or(int, none=None), "greatest distance; none is the whole document"),
        window_weighting=(list(WEIGHTINGS), "weight by distance"),
        min_count=(_or(int, auto="auto"), "drop rarer words"),
        max_df=(_count_or_share, "drop words in more documents: a share or a count"),
        max_features=(_or(int, none=None), "most words to keep"),
        max_contexts=(_or(int, none=None), "most contexts to keep; or none"),
        token_pattern=(str, "regular expression for a token"),
        stop_words=(_word_list, "words parted by commas, or the built-in list english"),
        n_jobs=(int, "threads; None uses the cores"),
    )
    group.add_argument(
        "--no-lowercase", dest="lowercase", action="store_false", help="keep capitals"
    )


def _add_parameters(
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
            default=getattr(estimator, name),
            help=text + " (default: %(default)s)",
            **values,
        )
    return group


def _add_vectors(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("vectors", metavar="VECTORS", help="a file of word vectors")
    parser.add_argument("--format", choices=FORMATS[:-1], help="overrides the suffix")
    parser.add_argument("--limit", type=int, metavar="N", help="read the first N words")
    parser.add_argument("--encoding", default="utf-8", help="(default: utf-8)")


def _add_output(parser: argparse.ArgumentParser, name: str, text: str) -> None:
    parser.add_argument("-o", "--output", required=True, metavar=name, help=text)


def _add_topn(parser: argparse.ArgumentParser, default: int) -> None:
    text = f"how many to list (default: {default})"
    parser.add_argument(
        "-n", "--topn", type=int, default=default, metavar="N", help=text
    )


def _or(kind: type, **words: Any) -> Callable[[str], Any]:
    def convert(text: str) -> Any:
        return words[text.lower()] if text.lower() in words else kind(text)

    convert.__name__ = " or ".join([kind.__name__, *words])  # shown in errors
    return convert


def _count_or_share(text: str) -> float:
    try:
        return int(text) if text.isdigit() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None


def _word_list(text: str) -> str | list[str]:
    return (
        "english"
        if text.lower() == "english"
        else [word.strip() for word in text.split(",")]
    )
