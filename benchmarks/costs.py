"""What the one-step estimators cost, each timed in turn with its peer."""

import pickle
import time
from functools import partial
from pathlib import Path

import numpy as np
from common import parse_arguments, print_header, print_row, wikipedia
from encoders import ENCODERS, tfidf
from measure import apart, paired, seconds
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tasks import TEXTS, read_split

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer


def report(work: str, ours: float, peer: str, theirs: float) -> None:
    print_row(work, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{theirs / ours:.2f}")


def fits(data: Path) -> None:
    times = np.zeros(4)
    for train, labels, _, _ in (read_split(data, name) for name in TEXTS):
        start = time.perf_counter()
        X = tfidf(ngram_range=(1, 2)).fit_transform(train)
        times += [
            time.perf_counter() - start,
            seconds(LinearSVC().fit, X, labels),
            seconds(PMIVectorizer().fit_transform, train),
            seconds(TargetPMIVectorizer().fit_transform, train, labels),
        ]
    pairs, svc, plain, target = times
    report("`PMIVectorizer` on the six sets", plain, "TF-IDF with pairs", pairs)
    report("`TargetPMIVectorizer` on them", target, "That and `LinearSVC`", pairs + svc)


def transforms(data: Path) -> None:
    train, labels, test, _ = read_split(data, "imdb")
    counter = CountVectorizer().fit(train)
    lsa = make_pipeline(tfidf(), TruncatedSVD(100)).fit(train)
    short = ["A wonderful, wonderfull film with a dull ending"]
    for kind in (PMIVectorizer, TargetPMIVectorizer):
        model, name = kind().fit(train, labels), f"`{kind.__name__}`"
        ours, theirs = paired(
            partial(model.transform, test), partial(counter.transform, test), 3
        )
        size = len(pickle.dumps(model)) / 1e6
        report(
            f"{name} of {size:.0f} MB, on 25,000 reviews",
            ours,
            "`CountVectorizer`",
            theirs,
        )
        ours, theirs = paired(
            partial(model.transform, short), partial(lsa.transform, short), 201
        )
        report(f"{name} on one short text", ours, "LSA", theirs)


def small(data: Path) -> None:
    texts = read_split(data, "banking77")[0][::10][:1000]
    lsa = make_pipeline(tfidf(), TruncatedSVD(100))
    for name in ("The parts", "PMIVectorizer"):
        model = ENCODERS[name](100)
        ours, theirs = paired(partial(model.fit, texts), partial(lsa.fit, texts), 11)
        report(f"{name}, fitted on 1,000 short texts", ours, "LSA", theirs)


def encode_column(data: Path, name: str) -> float:
    sources = ["banking77", "wine_price_r"]
    strings = sorted(
        {x[:40] for source in sources for x in read_split(data, source)[0]}
    )
    rows = np.random.default_rng(0).integers(10_000, size=10**6).tolist()
    return seconds(ENCODERS[name](30).fit_transform, [strings[i] for i in rows])


def column(data: Path) -> None:
    (ours, our_peak), (theirs, peak) = (
        apart(encode_column, data, name) for name in ("PMIVectorizer", "StringEncoder")
    )
    work = f"A million strings, 10,000 distinct, in {our_peak:.2f} GB"
    report(work, ours, f"`StringEncoder`, in {peak:.2f} GB", theirs)


def growth(data: Path) -> None:
    train, labels, _, _ = read_split(data, "imdb")
    for name in ("The parts", "PMIVectorizer", "TargetPMIVectorizer"):
        fit = ENCODERS[name](256).fit_transform
        tenth, whole = (seconds(fit, train[::n], labels[::n]) for n in (10, 1))
        report(f"{name} on a tenth of imdb", tenth, "All of it", whole)


def fit_classes(data: Path) -> float:
    texts = read_split(data, "banking77")[0]
    return seconds(
        TargetPMIVectorizer().fit_transform, texts, np.arange(len(texts)) % 1000
    )


def fit_wikipedia(data: Path) -> float:
    return seconds(PMIVectorizer().fit, wikipedia(data))


def large(data: Path) -> None:
    for work, function in [
        ("`TargetPMIVectorizer`, 10,003 texts of 1,000 classes", fit_classes),
        ("`PMIVectorizer.fit` on Wikipedia", fit_wikipedia),
    ]:
        taken, peak = apart(function, data)
        print_row(f"{work}, in {peak:.2f} GB", f"{taken:.3g}", "", "", "")


PARTS = {f.__name__: f for f in (fits, transforms, small, column, growth, large)}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, PARTS)
    print_header("Work", "Seconds", "Beside", "Seconds", "Times ours")
    for part in arguments.only:
        PARTS[part](arguments.data)
