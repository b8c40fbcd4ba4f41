"""From the words of Hacker News titles to a shipped model. See docs/tutorial.md."""

import argparse
import math
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import cosine_similarity, euclidean_distances
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline

from sklearn_pmi import (
    CooccurrenceVectorizer,
    PMIClassifier,
    PMISVDEmbedder,
    WordVectors,
    plot,
)
from sklearn_pmi.export import to_onnx
from sklearn_pmi.inspection import explain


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
    heatmap = plot.pmi_heatmap(counts, words.split())
    heatmap.figure.savefig(pictures / "pmi.png", bbox_inches="tight")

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


def classify(titles: pd.Series, output: Path) -> None:
    """Tell Ask HN, Show HN and other posts apart, with the prefix taken off."""
    prefix = r"(?i)^(ask|show) hn\W*"
    labels = titles.str.extract(prefix)[0].str.lower().fillna("other").tolist()
    texts = titles.str.replace(prefix, "", regex=True)
    train, test, y_train, y_test = train_test_split(texts, labels, random_state=0)

    def fit(*steps: BaseEstimator) -> Pipeline:
        classifier = LogisticRegression(class_weight="balanced", max_iter=300)
        return make_pipeline(*steps, classifier).fit(train, y_train)

    def report(name: str, model: BaseEstimator) -> None:
        accuracy = balanced_accuracy_score(y_test, model.predict(test))
        print(f"{name}: balanced accuracy {accuracy:.2f}")

    print("\n6. From words to features")
    report("TF-IDF", fit(TfidfVectorizer()))
    report("The parts", fit(CooccurrenceVectorizer(), PMISVDEmbedder(300)))
    model = PMIClassifier(class_weight="balanced").fit(train, y_train)
    report("PMIClassifier", model)

    print("\n7. Explain it and ship it")
    print(explain(model, "How do you back up your laptop?"))
    small = model.compress(megabytes=2)
    report("Compressed", small)
    to_onnx(small, output / "titles.onnx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("csv", help="Hacker News posts, with a column named title")
    parser.add_argument(
        "--output", type=Path, default=".", help="a folder for the pictures and model"
    )
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    plt.switch_backend("agg")
    titles = pd.read_csv(options.csv, keep_default_na=False)["title"]

    print("1. Documents as count vectors")
    count_vectors()
    print("\n2. Pairs from a window")
    window_pairs()
    print("\n3. The textbook method")
    vectors = textbook(titles, options.output)
    print("\n4. Neighbours and composition")
    neighbours(vectors)
    print("\n5. The defaults")
    neighbours(defaults(titles, options.output))
    classify(titles, options.output)


if __name__ == "__main__":
    main()
