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
from .._pmi_classifier import PMIClassifier
from .._pmi_svd_embedder import PMISVDEmbedder
from .._pmi_vectorizer import PMIVectorizer
from .._text.escape import printable
from .._word_vectors.pmi import SCHEMES
from . import classify, commands, flags
from .flags import add, add_output, one_of

_PROGRAM = "sklearn-pmi"
_BASKETS = {
    "window": None,
    "context": "row",
    "n_components": None,
    "singular_value_power": 0.5,
    "subword_weight": 0,
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # Parsed options do not tell a flag that was left out from one with its default.
    given = {x.partition("=")[0] for x in arguments if x.startswith("--")}
    options = _parser(_BASKETS if "--baskets" in given else {}).parse_args(arguments)
    options.given = given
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
    except (OSError, ValueError, LookupError, MemoryError, ImportError) as error:
        _report("error", _message(error))
        return 1


def _message(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if type(error) is KeyError and error.args:  # str would put quotes around it
        return str(error.args[0])
    return str(error) or type(error).__name__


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
    lines = map(printable, str(message).splitlines())
    print(f"{_PROGRAM}: {level}:", *lines, file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _report("error", f"{message} (see {self.prog} --help)")
        sys.exit(2)


def _parser(defaults: dict[str, Any]) -> argparse.ArgumentParser:
    text = "Classifiers, features and word vectors from your own text."
    parser = _Parser(prog=_PROGRAM, description=text)
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], Any]) -> argparse.ArgumentParser:
        name, text = run.__name__.replace("_", "-"), run.__doc__
        sub = subparsers.add_parser(
            name, help=text, description=text, allow_abbrev=False
        )
        sub.set_defaults(run=run, json=False)
        if run is not commands.demo:
            flags.add_switch(sub, "--json", "print JSON")
        return sub

    command(commands.demo)
    fit, predict, test = map(
        command, [classify.train_classifier, classify.predict, classify.test]
    )
    embed, compress, export, train = map(
        command, [commands.embed, commands.compress, commands.export, commands.train]
    )
    similar, analogy, pairs = map(
        command, [commands.similar, commands.analogy, commands.pairs]
    )
    evaluate, plot = command(commands.evaluate), command(commands.plot)

    for sub in (predict, test, compress, export):
        sub.add_argument("model", metavar="MODEL", help="a saved model")
    for sub in (fit, predict, test, embed, train, pairs):
        flags.add_corpus(sub)
    for sub in (similar, analogy, evaluate, plot):
        flags.add_vectors(sub)
    for sub in (fit, test):
        add(sub, "--label NAME", "the column or field of the labels")
    for sub in (predict, embed):
        add(sub, "--keep NAME", "copy a column or field; repeat it for more", str, [])
    for sub in (predict, test):
        add(sub, "--n-jobs N", "threads; without it, one for each core", int)
    for sub, topn in [(similar, 10), (analogy, 10), (pairs, 20), (plot, 5)]:
        add(sub, "-n --topn N", "how many to list", int, topn)

    add_output(fit, "MODEL", "a .npz file")
    flags.add_text_parameters(
        fit,
        PMIClassifier(),
        n_components=("length of a text's vector", int),
        pretrained=("a model that embed saved, to start from", str),
        class_weight=("balanced makes rare classes count as much", ["balanced"]),
    )

    text = "a .csv, .tsv or .parquet file, or - for standard output"
    add(predict, "-o --output FILE", text, str, "-")
    add(predict, "-k N", "give the N likeliest labels", int)
    add(predict, "--threshold P", "leave a less probable label blank", float)

    add_output(embed, "ROWS", "a .npy, .csv, .tsv or .parquet file")
    model = embed.add_mutually_exclusive_group()
    add(model, "--save-model M", "save the fitted model as .npz")
    add(model, "--model M", "use a saved model, and fit nothing")
    flags.add_text_parameters(
        embed,
        PMIVectorizer(),
        n_components=("length of a row", int),
        vectors=("a file of word vectors from elsewhere", str),
        exact_weight=("weight of the exact spelling; 1 for matching records", float),
        align_to=("an earlier model, or its term vectors, whose axes to keep", str),
    )

    add_output(compress, "SMALL", "a .npz file")
    add(compress, "--megabytes X", "the most that the file may take", float, 4)

    add_output(export, "OUTPUT", "a .onnx file, or a folder for model2vec")
    add(export, "--format F", "what to write", ["onnx", "model2vec"], "onnx")

    flags.add_counting(train)
    add_output(train, "VECTORS", "a .npz, .txt, .vec, .bin or .tsv file")
    add(train, "--format F", "overrides the suffix", FORMATS)
    add(train, "--scheduler ADDRESS", "count on a Dask cluster")
    flags.add_parameters(
        train,
        PMISVDEmbedder(),
        n_components=("length of a vector", int),
        pmi=("how counts are weighted", list(SCHEMES)),
        shift=("divides the probability ratio", float),
        context_smoothing=("power of the context distribution", float),
        frequency_threshold=("damp more frequent words", one_of(float, none=None)),
        frequency_power=("emphasis on well-observed words", float),
        singular_value_power=("power of the singular values", float),
        subword_weight=("weight of subwords; 0 for none", float),
        random_state=("seed of the solver", int),
    )

    similar.add_argument("words", nargs="+", metavar="WORD", help="words to add")
    add(similar, "--negative WORD", "words to subtract", str, [], nargs="+")
    flags.add_switch(similar, "--infer", "guess unknown words from their spelling")

    for name in "ABC":
        analogy.add_argument(name)

    flags.add_counting(pairs)
    add(pairs, "--term WORD", "list only this word's pairs")
    add(pairs, "--measure M", "what ranks the pairs", list(MEASURES), "pmi")
    text = "leave out pairs with a lower weighted count"
    add(pairs, "--min-pair-count X", text, one_of(float, auto="auto"), "auto")

    add(evaluate, "--similarity FILE", "rated pairs", str, [], nargs="+")
    add(evaluate, "--analogies FILE", "questions", str, [], nargs="+")
    text = "the column of the ratings, by its name or its number from 1"
    add(evaluate, "--rating-column NAME", text, one_of(int, str))
    add(evaluate, "--method M", "how to answer", ["3cosadd", "3cosmul"], "3cosadd")
    add(evaluate, "--max-words N", "ask analogies of the first N words", int)

    plot.add_argument("words", nargs="+", metavar="WORD")
    add_output(plot, "PICTURE", "a .png, .svg or .pdf file")

    for sub in (train, pairs):
        sub.set_defaults(**defaults)
    return parser
