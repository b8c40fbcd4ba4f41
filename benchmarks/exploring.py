"""Measure what docs/exploring.md and docs/classifying.md quote, and draw the map."""

import re
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from common import parse_arguments, print_header, print_row, wikipedia
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import normalized_mutual_info_score, precision_recall_curve
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from tasks import read_split

from sklearn_pmi import (
    CooccurrenceVectorizer,
    PMIClassifier,
    PMIVectorizer,
    TargetPMIVectorizer,
    plot,
)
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


def try_threshold(is_right: Any, scores: Any, n_possible: int) -> list[Any]:
    """Choose a threshold for 90% precision on 200 rows, and score it on the others.

    Each figure is a mean over the draws, of 20, in which some threshold reached 90%.
    """
    results = []
    for seed in range(20):
        order = np.random.default_rng(seed).permutation(len(scores))
        sample, rest = order[:200], order[200:]
        precision, _, thresholds = precision_recall_curve(
            is_right[sample], scores[sample]
        )
        if len(enough := thresholds[precision[:-1] >= 0.9]):
            hits = is_right[rest][scores[rest] >= enough.min()]
            found = hits.sum() / (n_possible * len(rest) / len(scores))
            results.append([enough.min(), hits.mean() if len(hits) else np.nan, found])
    return [len(results), *np.nanmean(results, axis=0).tolist()]


def joins(data: Path) -> None:
    """Leave half of the partners out, so that half of the records have no match."""
    print_header("Join", "Features", "Draws", "Threshold", "Right", "Partners found")
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5))
    for name in ("abt_buy", "dblp_acm"):
        table = read_table(data / f"search/{name}.csv.gz")
        right, left = (table[table.kind == kind] for kind in ("document", "query"))
        right = right.sample(frac=0.5, random_state=0)
        relevant = np.array([right.id.isin(ids.split()) for ids in left.relevant])
        for matcher in (PMIVectorizer(exact_weight=1), characters):
            matcher.fit([*right.text, *left.text])
            rows = map(matcher.transform, (left.text, right.text))
            cosines = cosine_similarity(*rows)
            is_right = relevant[np.arange(len(left)), cosines.argmax(axis=1)]
            n_partners = relevant.any(axis=1).sum()
            found = try_threshold(is_right, cosines.max(axis=1), n_partners)
            print_row(name, type(matcher).__name__, *found)


def routers(data: Path) -> None:
    """A question that is out of scope is wrong wherever it is sent."""
    print_header("Router", "Stray", "Draws", "Threshold", "Right", "In scope, routed")
    for name in ("hint3_curekart", "hint3_powerplay11", "complaints", "clinc150"):
        train, labels, test, truth = read_split(data, name)
        router, is_stray = PMIClassifier().fit(train, labels), truth == "oos"
        is_right = router.predict(test) == truth
        confidence = router.predict_proba(test).max(axis=1)
        found = try_threshold(is_right, confidence, np.sum(~is_stray))
        print_row(name, is_stray.mean(), *found)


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
    parts = [clusters, maps, joins, routers, changes, explanations]
    options = parse_arguments(__doc__, [part.__name__ for part in parts])
    Path("build").mkdir(exist_ok=True)
    for part in parts:
        if part.__name__ in options.only:
            part(options.data)
