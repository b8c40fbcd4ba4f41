"""Measure what docs/exploring.md quotes, and draw its map."""

import re
import string
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import parse_arguments, print_header, print_row, wikipedia
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score
from sklearn.model_selection import train_test_split
from sklearn.neighbors import radius_neighbors_graph
from sklearn.pipeline import make_pipeline
from tasks import read_split, with_typos

from sklearn_pmi import CooccurrenceVectorizer, PMIVectorizer, TargetPMIVectorizer, plot
from sklearn_pmi.inspection import changed_terms, explain, key_terms

SWAPS = [("god", "windows"), ("people", "time"), ("good", "great")]


def read_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, dtype=str)


def titles(data: Path) -> list[str]:
    return list(read_table(data / "corpus/hacker_news.csv").title)


def clusters(data: Path) -> None:
    print_header("Clusters, NMI", "30 components", "64", "256")
    for name in ("search_snippets", "stackoverflow"):
        table, scores = read_table(data / f"cluster/{name}.csv.gz"), []
        for width in (30, 64, 256):
            rows = PMIVectorizer(width, stop_words="english").fit_transform(table.text)
            found = [
                KMeans(table.label.nunique(), random_state=seed).fit_predict(rows)
                for seed in range(3)
            ]
            nmi = [normalized_mutual_info_score(table.label, x) for x in found]
            scores.append(float(np.mean(nmi)))
        print_row(name, *scores)


def maps(data: Path) -> None:
    print_header("Map", "Names in no text of theirs", "key_terms, s", "Map, s")
    paragraphs = [text[:300] for text in wikipedia(data) if len(text) > 100][:100_000]
    for name, texts in [("topics", titles(data)), ("wikipedia", paragraphs)]:
        rows = PMIVectorizer(30, stop_words="english").fit_transform(texts)
        groups = KMeans(25, n_init=3, random_state=0).fit_predict(rows)
        words = CooccurrenceVectorizer(stop_words="english")
        start = time.process_time()
        names = key_terms(texts, groups, topn=5, vectorizer=words)
        middle = time.process_time()
        plot.document_map(rows, groups, names=names).figure.savefig(f"build/{name}.png")
        seconds = middle - start, time.process_time() - middle
        said = pd.Series(texts).str.lower().groupby(groups).agg(" ".join)
        absent = sum(term not in said[g] for g in names for term, _ in names[g])
        print_row(f"build/{name}.png, of {len(texts):,} texts", absent, *seconds)


def joins(data: Path) -> None:
    """Leave half of the partners out, so that half of the records have no match."""
    print_header("Join", "Lowest cosine", "Joins that are right", "Matches found")
    for name in ("abt_buy", "dblp_acm"):
        table = read_table(data / f"search/{name}.csv.gz")
        right, left = (table[table.kind == kind] for kind in ("document", "query"))
        right = right.sample(frac=0.5, random_state=0)
        matcher = PMIVectorizer(exact_weight=1).fit([*right.text, *left.text])
        cosines = matcher.transform(left.text) @ matcher.transform(right.text).T
        relevant = np.array([right.id.isin(ids.split()) for ids in left.relevant])
        is_right = relevant[np.arange(len(left)), cosines.argmax(axis=1)]
        for lowest in (0.5, 0.7, 0.8, 0.9):
            hits = is_right[cosines.max(axis=1) >= lowest]
            print_row(
                name, lowest, hits.mean(), hits.sum() / relevant.any(axis=1).sum()
            )


def duplicates(data: Path) -> None:
    print_header("exact_weight", "Nim and Drupal", "Pairs at 0.9", "Five of them")
    texts, rng = titles(data), np.random.default_rng(0)
    for weight in (0, 1):
        matcher = PMIVectorizer(exact_weight=weight)
        rows = matcher.fit_transform(texts)
        nim, drupal = matcher.transform(
            ["Nim 0.12.0 released", "Drupal 8.0.0 Released"]
        )
        links = radius_neighbors_graph(rows, 0.1, metric="cosine").nonzero()
        pairs = [(texts[i], texts[j]) for i, j in zip(*links, strict=True) if i < j]
        shown = [" = ".join(pairs[i]) for i in rng.permutation(len(pairs))[:5]]
        print_row(weight, float(nim @ drupal), len(pairs), "; ".join(shown))


def scope(data: Path) -> None:
    train, labels, test, truth = read_split(data, "clinc150")
    train, held_out, labels, _ = train_test_split(
        train, labels, test_size=0.1, random_state=0
    )
    rng, letters = np.random.default_rng(0), list(string.ascii_lowercase)
    junk = [
        " ".join("".join(rng.choice(letters, n)) for n in rng.integers(3, 9, size))
        for size in rng.integers(1, 6, 1000)
    ]
    inside, outside = (np.array(test)[(truth == "oos") == x].tolist() for x in (0, 1))
    sets = [inside, with_typos(inside), outside, junk]

    print_header("Accepted", "In scope", "With typos", "Out of scope", "Random letters")
    for features, C in [(PMIVectorizer(), 16), (TargetPMIVectorizer(), 1)]:
        router = make_pipeline(features, LogisticRegression(C=C, max_iter=300))
        router.fit(train, labels)
        highest = [router.predict_proba(x).max(axis=1) for x in (held_out, *sets)]
        known = [features.coverage(x) for x in (held_out, *sets)]
        for power in (0, 2):
            first, *rest = (p * k**power for p, k in zip(highest, known, strict=True))
            shares = [(scores >= np.quantile(first, 0.05)).mean() for scores in rest]
            print_row(f"{features}, confidence × coverage^{power}", *shares)
        print_row(
            f"{features}, coverage ≥ 0.5", *[(k >= 0.5).mean() for k in known[1:]]
        )


def changes(data: Path) -> None:
    print_header("Halves of 20 Newsgroups", "Listed", "First five", "CPU seconds")
    texts = read_table(data / "classify/20ng.csv.gz").text.str.lower()
    for seed, pair in enumerate([(), (), (), *SWAPS]):
        before, after = train_test_split(texts, test_size=0.5, random_state=seed)
        if other := dict(zip(pair, pair[::-1], strict=True)):
            pattern = re.compile(rf"\b({'|'.join(pair)})\b")
            after = [pattern.sub(lambda m, to=other: to[m[0]], text) for text in after]
        start = time.process_time()
        found = [entry.term for entry in changed_terms(before, after)]
        seconds = round(time.process_time() - start)
        print_row(" ↔ ".join(pair) or "As they are", len(found), found[:5], seconds)


def explanations(data: Path) -> None:
    print_header("Words", "explain, s", "Its notebook form, s")
    train, labels, _, _ = read_split(data, "ag_news")
    model = make_pipeline(TargetPMIVectorizer(), LogisticRegression()).fit(
        train, labels
    )
    words = " ".join(train).split()
    for n in (1000, 10_000, 100_000):
        start = time.process_time()
        result = explain(model, " ".join(words[:n]))
        middle = time.process_time()
        result._repr_html_()
        print_row(n, middle - start, time.process_time() - middle)


if __name__ == "__main__":
    parts = [clusters, maps, joins, duplicates, scope, changes, explanations]
    options = parse_arguments(__doc__, [part.__name__ for part in parts])
    Path("build").mkdir(exist_ok=True)
    for part in parts:
        if part.__name__ in options.only:
            part(options.data)
