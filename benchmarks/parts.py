"""Single operations, each timed in turn with what a user would run instead."""

import subprocess
import sys
import warnings
from functools import partial
from typing import Any

import numpy as np
from common import (
    our_pipeline,
    our_vectors,
    parse_arguments,
    print_header,
    print_row,
    tokenise,
    wikipedia,
)
from measure import paired, seconds
from scipy.sparse.linalg import svds

from sklearn_pmi import PhraseJoiner, WordVectors
from sklearn_pmi._word_vectors.svd import truncated_svd
from sklearn_pmi.evaluation import score_analogies


def report(work: str, peer: str, ours: float, theirs: float) -> None:
    print_row(work, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{theirs / ours:.2f}")


def svd(options: Any) -> None:
    vectorizer, embedder = our_pipeline()
    counts, (weighting, workers) = (
        vectorizer.fit(wikipedia(options.data)).counts_,
        embedder._options(),
    )
    width = vectorizer.max_contexts
    terms = counts.term_counts
    table = weighting.of(counts._pairs, terms, terms[:width], workers).whole(workers)
    matrix, values = table.to_scipy(width), {}

    def ours() -> None:
        with workers.serial_blas():
            rng = np.random.RandomState(0)
            values["ours"] = truncated_svd(table, width, 100, rng, workers)[0]

    def scipy(solver: str) -> None:
        found = svds(matrix, 100, tol=1e-2, solver=solver, random_state=0)
        values[solver] = np.sort(found[1])[::-1]

    warnings.filterwarnings("ignore", "Exited")  # lobpcg, though its values agree
    time = np.median([seconds(ours) for _ in range(3)])
    for solver in ("propack", "arpack", "lobpcg"):
        theirs = seconds(scipy, solver)
        gap = np.abs(values["ours"] / values[solver] - 1).max()
        report(
            "The SVD alone", f"`svds`, {solver}; values within {gap:.3%}", time, theirs
        )


def imports(options: Any) -> None:
    code = (
        "from time import perf_counter as now; a = now(); import sklearn.base; "
        "b = now(); import sklearn_pmi; print(now() - b, b - a)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", code]) for _ in range(11)]
    times = np.median([list(map(float, out.split())) for out in runs], axis=0)
    report("Import, after `sklearn.base`", "Import `sklearn.base`", *times)


def phrases(options: Any) -> None:
    from gensim.models import Phrases

    texts = wikipedia(options.data)
    documents, joiner = list(tokenise(texts)), PhraseJoiner()

    def theirs() -> None:
        model = Phrases(documents, threshold=0.5, scoring="npmi").freeze()
        [model[document] for document in documents]

    report(
        "Find and join phrases",
        "gensim's `Phrases`",
        *paired(lambda: joiner.fit_transform(texts), theirs, runs=1),
    )


def vectors(options: Any) -> None:
    from gensim.models import KeyedVectors

    ours = our_vectors(wikipedia(options.data))
    theirs = KeyedVectors(100)
    theirs.add_vectors(ours.words, ours.vectors)
    for kind, suffix in [("text", "txt"), ("binary", "bin")]:
        path, binary = str(options.cache / f"vectors.{suffix}"), kind == "binary"
        write = partial(theirs.save_word2vec_format, path, binary=binary)
        read = partial(KeyedVectors.load_word2vec_format, path, binary=binary)
        report(
            f"Write word2vec {kind}",
            "gensim",
            *paired(partial(ours.save, path), write, runs=3),
        )
        report(
            f"Read word2vec {kind}",
            "gensim",
            *paired(partial(WordVectors.load, path), read, runs=3),
        )
    path = options.data / "analogy/google.txt"
    times = paired(
        lambda: score_analogies(ours, path, max_words=30_000),
        lambda: theirs.evaluate_word_analogies(path, restrict_vocab=30_000),
        runs=1,
    )
    report("Score Google's analogies", "gensim", *times)


PARTS = {f.__name__: f for f in (svd, imports, phrases, vectors)}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, PARTS)
    print_header("Work", "Seconds", "Beside", "Seconds", "Times ours")
    for name in arguments.only:
        PARTS[name](arguments)
