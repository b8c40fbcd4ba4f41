"""The ``sklearn-pmi`` command: its arguments, and how it reports."""

import argparse
import errno
import io
import json
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

from .. import __version__
from .._counting.association import MEASURES
from .._io.vector_files import FORMATS
from .._pmi_svd_embedder import PMISVDEmbedder
from .._pmi_vectorizer import PMIVectorizer
from .._text.escape import printable
from .._word_vectors.pmi import SCHEMES
from . import commands
from .flags import (
    add_corpus,
    add_counting,
    add_output,
    add_parameters,
    add_text_parameters,
    add_topn,
    add_vectors,
    number_or,
)

_PROGRAM = "sklearn-pmi"
_BASKETS = {
    "window": None,
    "context": "row",
    "n_components": None,
    "singular_value_power": 0.5,
    "subword_weight": 0,
}


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if getattr(options, "baskets", False):  # which has defaults of its own
        options = _parser(**_BASKETS).parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file or a pipe gets UTF-8, where Windows would lose words in a code page.
        is_set = sys.stdout.isatty() or "PYTHONIOENCODING" in os.environ
        sys.stdout.reconfigure(
            encoding=None if is_set else "utf-8", errors="backslashreplace"
        )
    try:
        with warnings.catch_warnings(), _exiting_on_signals():
            warnings.showwarning = lambda message, *_, **__: _report("warning", message)
            result, lines = options.run(options)
            return _print([json.dumps(result)] if options.json else lines)
    except KeyboardInterrupt:
        _report("error", "interrupted")
        return 130
    except OSError as error:
        _report(
            "error", f"{error.filename}: {error.strerror}" if error.filename else error
        )
        return 1
    except (ValueError, LookupError, MemoryError, ImportError) as error:
        # str puts quotes around the message of a KeyError.
        is_key = type(error) is KeyError and error.args
        _report(
            "error", error.args[0] if is_key else str(error) or type(error).__name__
        )
        return 1


def _print(lines: Iterable[str]) -> int:
    try:
        for line in lines:
            print(line, flush=True)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the latter on Windows
            raise
        # The reader, such as head, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


@contextmanager
def _exiting_on_signals() -> Iterator[None]:
    """Unwind as on Ctrl-C when asked to stop, so that no draft is left behind."""
    with ExitStack() as handlers:
        for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) == signal.SIG_DFL:
                with suppress(ValueError):  # only the main thread may set one
                    signal.signal(number, lambda number, _: sys.exit(128 + number))
                    handlers.callback(signal.signal, number, signal.SIG_DFL)
        yield


def _report(level: str, message: object) -> None:
    print(
        f"{_PROGRAM}: {level}:",
        *map(printable, str(message).splitlines()),
        file=sys.stderr,
    )


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _report("error", f"{message} (see {self.prog} --help)")
        sys.exit(2)


def _parser(**defaults: Any) -> argparse.ArgumentParser:
    parser = _Parser(
        prog=_PROGRAM, description="Word vectors and features from your own text."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], Any]) -> argparse.ArgumentParser:
        sub = subparsers.add_parser(
            run.__name__, help=run.__doc__, description=run.__doc__, allow_abbrev=False
        )
        sub.set_defaults(run=run, json=False, given={})
        if run is not commands.demo:
            sub.add_argument("--json", action="store_true", help="print JSON")
        return sub

    command(commands.demo)

    train = command(commands.train)
    add_corpus(train)
    add_counting(train)
    add_output(train, "VECTORS", "a .npz, .txt, .vec, .bin or .tsv file")
    train.add_argument("--format", choices=FORMATS, help="overrides the suffix")
    train.add_argument("--scheduler", metavar="ADDRESS", help="count on a Dask cluster")
    add_parameters(
        train,
        PMISVDEmbedder(),
        n_components=(int, "length of a vector"),
        pmi=(list(SCHEMES), "how counts are weighted"),
        shift=(float, "divides the probability ratio"),
        context_smoothing=(float, "power of the context distribution"),
        frequency_threshold=(
            number_or(float, none=None),
            "damp more frequent words; or none",
        ),
        frequency_power=(float, "emphasis on well-observed words"),
        singular_value_power=(float, "power of the singular values"),
        subword_weight=(float, "weight of spelling; 0 for none"),
        random_state=(int, "seed of the solver"),
    )

    embed = command(commands.embed)
    add_corpus(embed)
    add_output(embed, "ROWS", "a .npy, .csv, .tsv or .parquet file")
    model = embed.add_mutually_exclusive_group()
    model.add_argument(
        "--save-model", metavar="M", help="save the fitted model as .npz"
    )
    model.add_argument(
        "--model", metavar="M", help="use a saved model, and fit nothing"
    )
    add_text_parameters(
        embed,
        PMIVectorizer(),
        n_components=(int, "length of a row"),
        vectors=(str, "a file of word vectors from elsewhere"),
        exact_weight=(float, "weight of the exact spelling; 1 for matching records"),
        align_to=(str, "an earlier model, or its term vectors, whose axes to keep"),
    )

    compress, export = command(commands.compress), command(commands.export)
    for sub in (compress, export):
        sub.add_argument(
            "model", metavar="MODEL", help="a .npz file, as from embed --save-model"
        )
    add_output(compress, "SMALL", "a .npz file")
    compress.add_argument(
        "--megabytes",
        type=float,
        default=4,
        metavar="X",
        help="the most that the file may take (default: 4)",
    )
    add_output(export, "OUTPUT", "a .onnx file, or a folder for model2vec")
    export.add_argument(
        "--format",
        choices=["onnx", "model2vec"],
        default="onnx",
        help="(default: onnx)",
    )

    similar = command(commands.similar)
    add_vectors(similar)
    similar.add_argument("words", nargs="+", metavar="WORD", help="words to add")
    similar.add_argument(
        "--negative", nargs="+", default=[], metavar="WORD", help="words to subtract"
    )
    similar.add_argument(
        "--infer", action="store_true", help="guess unknown words from their spelling"
    )
    add_topn(similar, 10)

    analogy = command(commands.analogy)
    add_vectors(analogy)
    for name in "ABC":
        analogy.add_argument(name)
    add_topn(analogy, 10)

    pairs = command(commands.pairs)
    add_corpus(pairs)
    add_counting(pairs)
    add_topn(pairs, 20)
    pairs.add_argument("--term", metavar="WORD", help="list only this word's pairs")
    pairs.add_argument(
        "--measure",
        choices=list(MEASURES),
        default="pmi",
        help="what ranks the pairs (default: pmi)",
    )
    pairs.add_argument(
        "--min-pair-count",
        type=number_or(float, auto="auto"),
        default="auto",
        metavar="X",
        help="leave out pairs with a lower weighted count (default: auto)",
    )

    evaluate = command(commands.evaluate)
    add_vectors(evaluate)
    for flag, what in [("--similarity", "rated pairs"), ("--analogies", "questions")]:
        evaluate.add_argument(
            flag, nargs="+", action="extend", default=[], metavar="FILE", help=what
        )
    evaluate.add_argument(
        "--rating-column",
        type=lambda text: int(text) if text.isdecimal() else text,
        metavar="NAME",
        help="the column of the ratings, by its name or its number from 1",
    )
    evaluate.add_argument("--method", choices=["3cosadd", "3cosmul"], default="3cosadd")
    evaluate.add_argument(
        "--max-words", type=int, metavar="N", help="ask analogies of the first N words"
    )

    plot = command(commands.plot)
    add_vectors(plot)
    plot.add_argument("words", nargs="+", metavar="WORD")
    add_output(plot, "PICTURE", "a .png, .svg or .pdf file")
    add_topn(plot, 5)
    for sub in (train, pairs):
        sub.set_defaults(**defaults)
    return parser
