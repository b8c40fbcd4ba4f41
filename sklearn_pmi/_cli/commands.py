"""The subcommands for features, saved models and word vectors.

Each returns its result twice: as data for ``--json``, and as lines to read. Its
docstring is its help. A module that only one needs is imported there, to start quickly.
"""

import math
import warnings
from argparse import Namespace
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any

from .._cooccurrence_vectorizer import CooccurrenceVectorizer
from .._io.archive import kind_of
from .._io.corpus_files import Record
from .._io.files import all_or_nothing, writing
from .._io.row_files import Part, check_row_format, write_rows
from .._io.vector_files import format_of, labels_path
from .._pmi_svd_embedder import PMISVDEmbedder
from .._pmi_vectorizer import PMIVectorizer
from .._runtime.checks import check_integer
from .._runtime.extras import import_extra
from .._text.escape import printable
from .._text.tokenize import Tokenizer
from .._word_vectors.vectors import WordVectors
from . import inputs
from .flags import option_of
from .inputs import Report, check_outputs, configure, load_model, wrote

_BASKET_COMPONENTS = 300  # at most; otherwise there is one for each item


def demo(options: Namespace) -> Report:
    """Learn from the docstrings of NumPy, SciPy and scikit-learn."""
    from .demo import demo_lines

    return None, demo_lines()


def train(options: Namespace) -> Report:
    """Learn word vectors from text files, and save them."""
    outputs = [options.output]
    if format_of(options.output, options.format) == "projector":
        outputs.append(str(labels_path(options.output)))
    check_outputs(options, *outputs)
    embedder = configure(PMISVDEmbedder(), options)
    if options.n_components is None:  # for baskets, until the items are known
        embedder.n_components = _BASKET_COMPONENTS
    embedder._options()  # a bad flag should not wait for the counting
    vectorizer = configure(CooccurrenceVectorizer(), options)
    documents = inputs.documents_to_count(options, vectorizer)
    if options.baskets:
        if options.scheduler:
            raise ValueError("--baskets runs on one machine; leave out --scheduler.")
        # The baskets themselves are the contexts, so hardly a pair need be counted.
        X = vectorizer.set_params(window=1).fit_transform(documents)
        if options.n_components is None:
            embedder.n_components = min(*X.shape, _BASKET_COMPONENTS)
    elif options.scheduler:
        from ..dask import _fit_stream

        _fit_stream(vectorizer, documents, options.scheduler)
        X = vectorizer.counts_
    else:
        X = vectorizer.fit(documents).counts_
    vectors = embedder.fit(X).word_vectors_
    if not vectors.vectors.any():
        raise ValueError(
            "Every vector is zero, since no words occur together more than by chance, "
            "so none are saved. Give more text, or documents of several words. For "
            "single words or categories, use embed."
        )
    vectors.save(options.output, options.format)
    return wrote(
        outputs,
        "{words:,} words of {components} components, from {documents:,} documents",
        documents=vectorizer.counts_.n_documents,
        words=len(vectors),
        components=embedder.n_components,
    )


def embed(options: Namespace) -> Report:
    """Turn each line, record or file into a row of features."""
    check_row_format(options.output, has_cells=bool(options.keep))
    check_outputs(options, options.output, *filter(None, [options.save_model]))
    inputs.check_model_name(options.save_model or "")
    model, parts = (_apply if options.model else _fit)(options)
    names = model.get_feature_names_out().tolist()
    with all_or_nothing():
        if options.save_model:
            model.save(options.save_model)
        n_rows = write_rows(options.output, inputs.with_kept(names, options), parts)
    text = "{rows:,} rows of {components} components"
    return wrote([options.output], text, rows=n_rows, components=len(names))


def compress(options: Namespace) -> Report:
    """Make a saved model smaller, with the same columns and nearly the same rows."""
    inputs.check_model_name(options.output)
    check_outputs(options, options.output)
    load_model(options.model).compress(options.megabytes).save(options.output)
    return _written(options.output)


def export(options: Namespace) -> Report:
    """Write a saved model in a format that runs without this package."""
    from ..export import to_model2vec, to_onnx

    is_named_onnx = Path(options.output).suffix.lower() == ".onnx"
    if options.format == "model2vec" and not is_named_onnx:
        to_model2vec(load_model(options.model), options.output)
    elif options.format == "onnx" and is_named_onnx:
        check_outputs(options, options.output)
        to_onnx(load_model(options.model), options.output)
    else:
        raise ValueError(
            f"Cannot write {options.output} as {options.format}. Name a file that ends "
            "in .onnx, or give --format model2vec and name a folder."
        )
    return _written(options.output)


def similar(options: Namespace) -> Report:
    """List the words nearest to a word, or to a sum of words."""
    vectors = _load(options)
    positive, negative = (
        [_inferred(w, vectors) if options.infer else w for w in _known(words, vectors)]
        for words in (options.words, options.negative)
    )
    return _neighbours(vectors.most_similar(positive, negative, options.topn))


def analogy(options: Namespace) -> Report:
    """Complete: A is to B as C is to what?"""
    vectors = _load(options)
    a, b, c = _known([options.A, options.B, options.C], vectors)
    return _neighbours(vectors.analogy(a, b, c, options.topn))


def pairs(options: Namespace) -> Report:
    """List the pairs of words that go together most in text files."""
    check_integer("--topn", options.topn, 0)
    vectorizer = configure(CooccurrenceVectorizer(), options)
    vectorizer.fit(inputs.documents_to_count(options, vectorizer))
    counts, measure = vectorizer.counts_, options.measure
    term = options.term and _known([options.term], counts.terms)[0]
    found = counts.top_pairs(
        options.topn, options.min_pair_count, term=term, measure=measure
    )
    if options.topn and not found:
        message = "No pair is frequent enough; lower --min-pair-count."
        warnings.warn(message, stacklevel=1)
    return (
        [{"words": [a, b], measure: score} for a, b, score in found],
        [f"{printable(a)}\t{printable(b)}\t{score:.3f}" for a, b, score in found],
    )


def evaluate(options: Namespace) -> Report:
    """Score vectors on word-similarity and analogy files."""
    from ..evaluation import score_analogies, score_similarity

    if not options.similarity + options.analogies:
        raise ValueError("Name the files to score with --similarity or --analogies.")
    vectors, rows, lines = _load(options), [], []
    for path in options.similarity:
        rated = score_similarity(
            vectors, path, column=options.rating_column, encoding=options.encoding
        )
        rows.append({"file": path} | _figures(rated, "spearman", "pearson"))
        lines.append(_score_line(path, rows[-1]))
    settings = {x: getattr(options, x) for x in ("method", "max_words", "encoding")}
    for path in options.analogies:
        score = score_analogies(vectors, path, **settings)
        parts = {name: _figures(x, "accuracy") for name, x in score.sections.items()}
        rows.append({"file": path} | _figures(score, "accuracy") | {"sections": parts})
        lines.append(_score_line(path, rows[-1]))
        lines += [_score_line(f"  {name}", part) for name, part in parts.items()]
    return rows, lines


def plot(options: Namespace) -> Report:
    """Draw a map of words and their neighbours."""
    from ..plot import word_map

    figures = import_extra("matplotlib.figure", "plot")
    figure = figures.Figure((8, 6), layout="constrained")
    check_outputs(options, options.output)
    kind = Path(options.output).suffix.lower().lstrip(".")
    if kind not in figure.canvas.get_supported_filetypes():
        raise ValueError(f"Cannot draw {options.output}; name it .png, .svg or .pdf.")
    vectors = _load(options)
    words = _known(options.words, vectors)
    word_map(vectors, words, topn=options.topn, ax=figure.subplots())
    with writing(options.output) as file:
        figure.savefig(file, format=kind, dpi=150)
    return {"output": options.output}, [f"Wrote {options.output}"]


def _fit(options: Namespace) -> tuple[Any, Iterable[Part]]:
    kept = []

    def records() -> Iterator[Record]:
        for record in inputs.read_corpus(options):
            kept.append(record.kept)
            yield record

    model = configure(PMIVectorizer(), options)
    rows = model.fit_transform(inputs.documents_to_learn(records(), options))
    if not rows.any():
        raise ValueError(
            "Every row is zero, since no word was kept. See to --stop-words, "
            "--token-pattern, --min-count and --max-df."
        )
    return model, [(kept, rows)]


def _apply(options: Namespace) -> tuple[Any, Iterable[Part]]:
    fitted = PMIVectorizer().get_params().keys() - {"n_jobs"}
    if flags := sorted(x for x in options.given if option_of(x) in fitted):
        raise ValueError(
            f"--model is already fitted, so {flags[0]} cannot set its "
            f"{option_of(flags[0])}. Leave out one of the two."
        )
    model = load_model(options.model).set_params(n_jobs=options.n_jobs)
    if not hasattr(model, "transform"):
        raise ValueError(f"{options.model} is a classifier; give it to predict.")
    width = len(model.set_output(transform="default").get_feature_names_out())
    return model, (
        ([x.kept for x in batch], model.transform([x.document for x in batch]))
        for batch in inputs.in_batches(inputs.read_corpus(options), width, options)
    )


def _written(output: str) -> Report:
    path = Path(output)
    size = sum(x.stat().st_size for x in (path.iterdir() if path.is_dir() else [path]))
    return {"bytes": size, "output": output}, [f"Wrote {output}: {size / 1e6:.2f} MB"]


def _load(options: Namespace) -> WordVectors:
    if kind_of(options.vectors) in inputs.MODELS:
        check_integer("--limit", options.limit, 1, None)
        terms: WordVectors = load_model(options.vectors).term_vectors_
        return terms._first(options.limit)
    settings = {x: getattr(options, x) for x in ("limit", "encoding", "errors")}
    return WordVectors.load(options.vectors, options.format, **settings)


def _known(words: list[str], known: Container[str]) -> list[str]:
    """Take each word as typed if it is known so, or else in its normal form."""
    fold = Tokenizer().fold
    return [fold(x) if x not in known and fold(x) in known else x for x in words]


def _inferred(word: str, vectors: WordVectors) -> Any:
    if word in vectors:
        return word
    if not (vector := vectors.infer(Tokenizer().fold(word))).any():
        raise ValueError(f"{word!r} is unknown, and is spelt like no known word.")
    return vector


def _neighbours(found: list[tuple[str, float]]) -> Report:
    return (
        [{"word": word, "similarity": cosine} for word, cosine in found],
        [f"{printable(word)}\t{cosine:.3f}" for word, cosine in found],
    )


def _figures(score: Any, *names: str) -> dict[str, Any]:
    values = {n: getattr(score, n) for n in (*names, "coverage", "n_scored", "n_total")}
    return {name: None if math.isnan(x) else x for name, x in values.items()}


def _score_line(title: str, row: dict[str, Any]) -> str:
    figures = [
        f"{name} {'-' if row[name] is None else format(row[name], '.3f')}"
        for name in ("spearman", "pearson", "accuracy")
        if name in row
    ]
    scored = f"scored {row['n_scored']} of {row['n_total']}"
    return "\t".join([printable(title), *figures, scored])
