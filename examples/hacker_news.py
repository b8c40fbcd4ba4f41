"""Word embeddings from Hacker News titles, step by step. See docs/tutorial.md."""

import argparse
import math
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder, WordVectors, plot


def count_vectors() -> None:
    documents = ["the cat the dog", "the the the cat cat cat dog dog dog"]
    counts = CooccurrenceVectorizer().fit_transform(documents).toarray()
    print("Counts:", counts.tolist())
    print(f"Distance {euclidean_distances(counts)[0, 1]:.0f}")
    print(f"Cosine {cosine_similarity(counts)[0, 1]:.2f}")


def window_pairs() -> None:
    vectorizer = CooccurrenceVectorizer(window=1).fit(["the cat the dog"])
    terms = vectorizer.get_feature_names_out()
    print(pd.DataFrame(vectorizer.cooccurrence_.toarray(), terms, terms))


def textbook(titles: pd.Series, pictures: Path) -> WordVectors:
    vectorizer = CooccurrenceVectorizer(
        min_count=math.ceil(0.001 * len(titles)),
        max_df=0.02,
        window=None,
        max_contexts=None,
    )
    counts = vectorizer.fit(titles).counts_
    print(counts)
    for first, second, pmi in counts.top_pairs(20, min_count=10):
        print(f"  {first} {second} {pmi:.2f}")
    words = "elon musk tesla car mark zuckerberg facebook machine deep neural"
    plot.pmi_heatmap(counts, words.split()).figure.savefig(pictures / "pmi.png")

    embedder = PMISVDEmbedder(
        n_components=20,
        pmi="raw",
        context_smoothing=1,
        frequency_threshold=None,
        frequency_power=0,
        singular_value_power=0,
        subword_weight=0,
    )
    return embedder.fit(counts).word_vectors_


def neighbours(vectors: WordVectors) -> None:
    for query in (["facebook"], ["twitter"], ["facebook", "images"]):
        print(" + ".join(query), "->", *dict(vectors.most_similar(query, topn=7)))


def defaults(titles: pd.Series, pictures: Path) -> WordVectors:
    embedder = PMISVDEmbedder().fit(CooccurrenceVectorizer().fit(titles).counts_)
    plot.spectrum(embedder).figure.savefig(pictures / "spectrum.png")
    words = ["python", "bitcoin", "mars", "startup", "encryption", "neural"]
    plot.word_map(embedder.word_vectors_, words).figure.savefig(pictures / "map.png")
    return embedder.word_vectors_


def classify(titles: pd.Series) -> None:
    """Tell Ask HN, Show HN and other posts apart, with the prefix taken off."""
    prefix = r"(?i)^(ask|show) hn\W*"
    labels = np.array(titles.str.extract(prefix)[0].str.lower().fillna("other"))
    texts = titles.str.replace(prefix, "", regex=True)
    train, test, y_train, y_test = train_test_split(texts, labels, random_state=0)
    pipeline = Pipeline(
        [
            ("count", CooccurrenceVectorizer()),
            ("embed", PMISVDEmbedder()),
            ("classify", LogisticRegression(class_weight="balanced", max_iter=300)),
        ]
    )
    grid = {"count__window": [2, 15], "embed__n_components": [100, 300]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="balanced_accuracy")
    search.fit(train, y_train)
    print(search.best_params_, f"balanced accuracy {search.score(test, y_test):.3f}")
    tfidf = make_pipeline(TfidfVectorizer(), pipeline[-1]).fit(train, y_train)
    print(f"TF-IDF {search.scorer_(tfidf, test, y_test):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", help="Hacker News posts, with a column named title")
    parser.add_argument("--pictures", type=Path, default=".", help="where to draw")
    options = parser.parse_args()
    options.pictures.mkdir(parents=True, exist_ok=True)
    plt.switch_backend("agg")
    titles = pd.read_csv(options.csv, keep_default_na=False)["title"]

    print("1. Documents as count vectors")
    count_vectors()
    print("\n2. Pairs from a window")
    window_pairs()
    print("\n3. The textbook method")
    vectors = textbook(titles, options.pictures)
    print("\n4. Neighbours and composition")
    neighbours(vectors)
    print("\n5. The defaults")
    neighbours(defaults(titles, options.pictures))
    classify(titles)


if __name__ == "__main__":
    main()
