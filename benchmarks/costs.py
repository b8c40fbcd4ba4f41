"""What the one-step estimators cost, each timed in turn with its peer."""

import pickle
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import parse_arguments, print_header, print_row, wikipedia
from encoders import ENCODERS, tfidf
from measure import apart, paired, seconds
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tasks import SHORT, TEXTS, read_split

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer

OURS = PMIVectorizer, TargetPMIVectorizer


def report(work: str, ours: float, peer: str, theirs: float) -> None:
    print_row(work, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{theirs / ours:.2f}")


def fits(data: Path) -> None:
    """Time each set apart, so that one large set cannot hide the small ones."""
    ratios = []
    print_header(
        *["Set", "`PMIVectorizer`, s", "On one thread", "Beside TF-IDF", "Beside LSA"],
        *["`TargetPMIVectorizer`, s", "On one thread", "Beside TF-IDF and `LinearSVC`"],
    )
    for name in [*TEXTS, *SHORT, "clinc150"]:
        train, labels, _, _ = read_split(data, name)
        encoders = [
            *(kind(n_jobs=n) for kind in OURS for n in (None, 1)),
            tfidf(ngram_range=(1, 2)),
            make_pipeline(tfidf(), TruncatedSVD(256, random_state=0)),
        ]
        X = encoders[4].fit_transform(train)
        works = [partial(x.fit_transform, train, labels) for x in encoders]
        works.append(partial(LinearSVC().fit, X, labels))
        runs = 1 if X.nnz > 2e6 else 3
        plain, plain_1, target, target_1, pairs, lsa, svc = paired(*works, runs=runs)
        ratios.append([pairs / plain, pairs / plain_1, lsa / plain])
        ratios[-1] += [(pairs + svc) / target, (pairs + svc) / target_1]
        a, _, b, c, _ = ratios[-1]
        print_row(
            name, *(f"{x:.2f}" for x in (plain, plain_1, a, b, target, target_1, c))
        )
    a, a_1, b, c, c_1 = np.exp(np.log(ratios).mean(axis=0))
    print_row("Geometric mean", "", "", f"{a:.2f}", f"{b:.2f}", "", "", f"{c:.2f}")
    print_row("On one thread", "", "", f"{a_1:.2f}", "", "", "", f"{c_1:.2f}")


def transforms(data: Path) -> None:
    train, labels, test, _ = read_split(data, "imdb")
    news, topics, items, _ = read_split(data, "ag_news")
    counter, pairs = CountVectorizer().fit(train), tfidf(ngram_range=(1, 2)).fit(news)

    def one_by_one(encoder: Any) -> Any:
        return lambda: [encoder.transform([item]) for item in items[:1000]]

    for kind in OURS:
        model, name = kind().fit(train, labels), f"`{kind.__name__}`"
        works = [partial(x.transform, test) for x in (model, counter)]
        ours, theirs = paired(*works)
        size = len(pickle.dumps(model)) / 1e6
        work = f"{name} of {size:.0f} MB, on 25,000 reviews"
        report(work, ours, "`CountVectorizer`", theirs)
        ours, theirs = paired(one_by_one(kind().fit(news, topics)), one_by_one(pairs))
        report(
            f"{name} on 1,000 news items, one by one", ours, "TF-IDF with pairs", theirs
        )


def batches(data: Path) -> None:
    texts = read_split(data, "tweet_offensive")[0]

    def in_batches() -> Any:
        model, size = PMIVectorizer(), len(texts) // 100 + 1
        for start in range(0, len(texts), size):
            model.partial_fit(texts[start : start + size])
        return model.transform([""])

    ours, theirs = paired(in_batches, partial(PMIVectorizer().fit, texts))
    report("`partial_fit` on 100 batches of tweets", ours, "One `fit`", theirs)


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


def fit_short_texts(data: Path, n_texts: int) -> None:
    words = " ".join(wikipedia(data)[:100_000]).split()
    texts = [" ".join(words[20 * i : 20 * i + 20]) for i in range(200_000)][:n_texts]
    del words
    TargetPMIVectorizer().fit_transform(texts, np.arange(n_texts) % 2)


def memory(data: Path) -> None:
    half, whole = (apart(fit_short_texts, data, n)[1] for n in (100_000, 200_000))
    size = f"{(whole - half) * 10:.1f} kB"
    print_row(
        f"`TargetPMIVectorizer`: {size} for each further text of 20 words", *[""] * 4
    )


def large(data: Path) -> None:
    for work, function in [
        ("`TargetPMIVectorizer`, 10,003 texts of 1,000 classes", fit_classes),
        ("`PMIVectorizer.fit` on Wikipedia", fit_wikipedia),
    ]:
        taken, peak = apart(function, data)
        print_row(f"{work}, in {peak:.2f} GB", f"{taken:.3g}", "", "", "")


PARTS = {
    f.__name__: f for f in (fits, transforms, batches, column, growth, memory, large)
}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, PARTS)
    for part in arguments.only:
        if part != "fits":
            print_header("Work", "Seconds", "Beside", "Seconds", "Times ours")
        PARTS[part](arguments.data)
