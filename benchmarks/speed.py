"""Time and memory beside the peers. Each ratio is the peer's time divided by ours.

The section `words` is Wikipedia to word vectors. `skipgram`, `cbow` and `by_hand` each
add a peer to it, and take minutes.
"""

import pickle
import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import (
    our_vectors,
    parse_arguments,
    print_header,
    print_row,
    tokenise,
    wikipedia,
)
from encoders import ENCODERS, tfidf
from measure import apart, paired, seconds
from peers import PEERS, train, write_tokens
from scipy import sparse
from scipy.sparse.linalg import svds
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from stages import print_stages
from tasks import SHORT, TEXTS, read_split

from sklearn_pmi import PMIClassifier, PMIVectorizer, TargetPMIVectorizer

WORD_PEERS = ["skipgram", "cbow", "by_hand"]
OUR_SETTINGS: dict[str, dict[str, Any]] = {
    "sklearn-pmi, word vectors alone (`pooling=None`)": {"pooling": None},
    "The same on one thread": {"pooling": None, "n_jobs": 1},
    "sklearn-pmi, with the table for features": {},
}


def ours(data: Path, settings: dict[str, Any]) -> float:
    return seconds(our_vectors, wikipedia(data), **settings)


def gensim(peer: str, tokens: Path) -> float:
    import gensim.models  # noqa: F401  (the import is not timed)

    return seconds(train, peer, tokens)


def by_hand(data: Path) -> float:
    return seconds(count_and_factorise, wikipedia(data))


def count_and_factorise(texts: list[str], window: int = 15, width: int = 10_000) -> Any:
    """Do what a user would write with NumPy and SciPy, on a table the size of ours."""
    documents = [re.findall(r"\w+", text.lower()) for text in texts]
    counts = Counter(token for document in documents for token in document)
    terms = {word: i for i, (word, n) in enumerate(counts.most_common()) if n >= 5}
    gap = [""] * window
    ids = np.fromiter((terms.get(t, -1) for d in documents for t in d + gap), np.int32)
    del documents
    table = sparse.csr_array((len(terms), width), dtype=np.float32)
    for d in range(1, window + 1):
        for rows, columns in [(ids[d:], ids[:-d]), (ids[:-d], ids[d:])]:
            keep = (rows >= 0) & (columns >= 0) & (columns < width)
            weights = np.full(keep.sum(), 1 / d, np.float32)
            table += sparse.csr_array(
                (weights, (rows[keep], columns[keep])), table.shape
            )
    row_sums, column_sums = table.sum(axis=1), table.sum(axis=0)
    table.data /= np.repeat(row_sums, np.diff(table.indptr))
    table.data = np.log1p(table.data * (column_sums.sum() / column_sums)[table.indices])
    return svds(table, 100, solver="propack", random_state=0)


def words(options: Any) -> None:
    """Run each row in a process of its own, so that it has its own peak of memory."""

    def our_runs() -> list[tuple[float, float]]:
        return [apart(ours, options.data, x) for x in OUR_SETTINGS.values()]

    runs, peers = [our_runs() for _ in range(3)], {}
    tokens = options.cache / "wikipedia.txt"
    for peer in [peer for peer in PEERS if peer in options.only]:
        write_tokens(tokenise(wikipedia(options.data)), tokens)
        peers[PEERS[peer]] = apart(gensim, peer, tokens)
        tokens.unlink()
    if "by_hand" in options.only:
        peers["NumPy, SciPy and `svds`"] = apart(by_hand, options.data)
    # Ours is short, so it runs before and after the peers, in case the machine drifts.
    runs += [our_runs() for _ in range(2 if peers else 0)]
    medians = np.median(runs, axis=0)
    print_header("Wikipedia", "Seconds", "Ratio", "Peak GB")
    rows = dict(zip(OUR_SETTINGS, medians, strict=True)) | peers
    for title, (time, peak) in rows.items():
        print_row(title, *(f"{x:.2f}" for x in (time, time / medians[0, 0], peak)))


def fit_ratios(data: Path, name: str) -> list[float]:
    texts, labels, _, _ = read_split(data, name)
    encoders = [
        PMIVectorizer(),
        TargetPMIVectorizer(),
        tfidf(ngram_range=(1, 2)),
        make_pipeline(tfidf(), TruncatedSVD(256, random_state=0)),
    ]
    X = encoders[2].fit_transform(texts)
    works = [partial(x.fit_transform, texts, labels) for x in encoders]
    works += [
        partial(PMIClassifier().fit, texts, labels),
        partial(LinearSVC().fit, X, labels),
    ]
    runs = 1 if X.nnz > 2e6 else 3
    plain, target, pairs, lsa, classifier, svc = paired(*works, runs=runs)
    a, b, c, d = (
        pairs / plain,
        lsa / plain,
        (pairs + svc) / target,
        (pairs + svc) / classifier,
    )
    print_row(name, *(f"{x:.2f}" for x in (plain, a, b, target, c, classifier, d)))
    return [a, b, c, d]


def fits(data: Path) -> None:
    """Time each set apart, so that one large set cannot hide the small ones."""
    print_header(
        *["Set", "`PMIVectorizer`, s", "Ratio to TF-IDF", "Ratio to LSA"],
        *["`TargetPMIVectorizer`, s", "Ratio to TF-IDF and `LinearSVC`"],
        *["`PMIClassifier`, s", "Ratio to TF-IDF and `LinearSVC`"],
    )
    logs = np.log([fit_ratios(data, name) for name in [*TEXTS, *SHORT, "clinc150"]])
    for title, summary in [("Geometric mean", np.mean), ("Worst set", np.min)]:
        a, b, c, d = (f"{x:.2f}" for x in np.exp(summary(logs, axis=0)))
        print_row(title, "", a, b, "", c, "", d)
    fit_ratios(data, "products")  # apart from the twelve, for its 800 classes


def report(work: str, time: float, peer: str, theirs: float) -> None:
    print_row(work, f"{time:.3g}", peer, f"{theirs:.3g}", f"{theirs / time:.2f}")


def transforms(data: Path) -> None:
    reviews, labels, test, _ = read_split(data, "imdb")
    news, topics, items, _ = read_split(data, "ag_news")
    counter = CountVectorizer().fit(reviews)
    pairs = tfidf(ngram_range=(1, 2)).fit(news)

    def one_by_one(encoder: Any) -> Any:
        return lambda: [encoder.transform([item]) for item in items[:1000]]

    print_header("`transform`", "Seconds", "Beside", "Seconds", "Ratio")
    for kind in (PMIVectorizer, TargetPMIVectorizer):
        model, name = kind().fit(reviews, labels), f"`{kind.__name__}`"
        works = [partial(x.transform, test) for x in (model, counter)]
        time, theirs = paired(*works, runs=3)
        report(f"{name} on 25,000 reviews", time, "`CountVectorizer`", theirs)
        time, theirs = paired(one_by_one(kind().fit(news, topics)), one_by_one(pairs))
        report(f"{name} on 1,000 news items, one by one", time, "TF-IDF", theirs)


def sizes(data: Path) -> None:
    reviews, labels, _, _ = read_split(data, "imdb")
    print_header("Fitted on imdb", "Pickle, MB")
    for kind in (PMIVectorizer, TargetPMIVectorizer, PMIClassifier):
        size = len(pickle.dumps(kind().fit(reviews, labels)))
        print_row(f"`{kind.__name__}`", f"{size / 1e6:.1f}")


def encode_column(data: Path, name: str) -> float:
    sources = ["banking77", "wine_price_r"]
    strings = sorted(
        {x[:40] for source in sources for x in read_split(data, source)[0]}
    )
    rows = np.random.default_rng(0).integers(10_000, size=10**6).tolist()
    return seconds(ENCODERS[name](30).fit_transform, [strings[i] for i in rows])


def column(data: Path) -> None:
    print_header("A million strings, 10,000 distinct", "Seconds", "Ratio", "Peak GB")
    runs = {
        x: apart(encode_column, data, x) for x in ("PMIVectorizer", "StringEncoder")
    }
    for name, (time, peak) in runs.items():
        ratio = time / runs["PMIVectorizer"][0]
        print_row(f"`{name}`", *(f"{x:.2f}" for x in (time, ratio, peak)))


def stages(data: Path) -> None:
    apart(print_stages, data)


SECTIONS = {f.__name__: f for f in (stages, fits, transforms, sizes, column)}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, ["words", *WORD_PEERS, *SECTIONS])
    if {"words", *WORD_PEERS} & set(arguments.only):
        words(arguments)
    for section in filter(SECTIONS.__contains__, arguments.only):
        SECTIONS[section](arguments.data)
