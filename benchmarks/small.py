"""Small corpora, other languages, ids in place of words, and shopping baskets."""

import string
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import (
    WORD_COLUMNS,
    mean_similarity,
    our_vectors,
    parse_arguments,
    print_header,
    print_row,
    read_lines,
    tokenise,
    wikipedia,
    word_scores,
)
from peers import cached

from sklearn_pmi import WordVectors

# As in the recipe for baskets in docs/word-vectors.md.
BASKETS: dict[str, Any] = {
    "context": "row",
    "n_components": 169,
    "singular_value_power": 0.5,
    "subword_weight": 0,
}


def first_tokens(documents: Iterable[list[str]], n: int) -> Iterator[list[str]]:
    for tokens in documents:
        yield tokens[:n]
        if (n := n - len(tokens)) <= 0:
            return


def corpora(options: Any) -> None:
    texts = wikipedia(options.data)
    print_header("Similarity, on words that both know", "sklearn-pmi", "Skip-gram")
    for size in (100_000, 1_000_000):
        documents = list(first_tokens(tokenise(texts), size))
        stem = options.cache / f"first{size}"
        both = (
            our_vectors(documents),
            cached("skipgram", stem, documents.copy, epochs=20),
        )
        shared = [word for word in both[0] if word in both[1]]
        scores = [
            mean_similarity(WordVectors(shared, v[shared]), options.data) for v in both
        ]
        print_row(f"The first {size:,} tokens", *scores)


def ids(options: Any) -> None:
    documents = list(tokenise(wikipedia(options.data)))
    words = [word for word, _ in Counter(t for d in documents for t in d).most_common()]
    rng = np.random.default_rng(0)
    letters = rng.choice(list(string.ascii_lowercase), (len(words), 9))
    disguises = {
        "Random letters": ["".join(row) for row in letters],
        "Shuffled integers": list(map(str, rng.permutation(len(words)))),
        "Frequency ranks": list(map(str, range(len(words)))),
    }
    print_header("Words replaced by", *WORD_COLUMNS)
    plain = our_vectors(documents, subword_weight=0)
    print_row("Nothing, with subword_weight=0", *word_scores(plain, options.data))
    for title, names in disguises.items():
        name_of = dict(zip(words, names, strict=True))
        word_of = dict(zip(names, words, strict=True))
        found = our_vectors([name_of[token] for token in d] for d in documents)
        restored = WordVectors(map(word_of.get, found.words), found.vectors)
        print_row(title, *word_scores(restored, options.data))


def baskets(options: Any) -> None:
    lines = (options.data / "other/groceries.csv").read_text("utf-8").splitlines()
    lists = [[item.strip() for item in line.split(",")] for line in lines]
    warnings.filterwarnings("ignore", "n_components")  # a half may lack some items
    print_header("Baskets", "Overlap of the top five between two halves")
    for title, settings in [("Defaults", {}), ("The recipe's settings", BASKETS)]:
        print_row(title, overlap(lists, **settings))
    show(
        our_vectors(lists, **BASKETS),
        ["flour", "red/blush wine", "shopping bags", "ham"],
    )


def overlap(lists: list[list[str]], **settings: Any) -> float:
    """Give the share of five neighbours that two halves agree on, over five splits."""
    shares = []
    for seed in range(5):
        halves = np.array_split(np.random.default_rng(seed).permutation(len(lists)), 2)
        a, b = (our_vectors([lists[i] for i in half], **settings) for half in halves)
        for item in set(a).intersection(b):
            first, second = (dict(v.most_similar(item, topn=5)) for v in (a, b))
            shares.append(len(first.keys() & second.keys()) / 5)
    return float(np.mean(shares))


def neighbours(options: Any) -> None:
    titles = pd.read_csv(options.data / "corpus/hacker_news.csv").title
    show(our_vectors(titles), ["facebook", "python", "startup", "bitcoin", "mars"])
    russian = read_lines(options.data / "other/chekhov_ru.txt.gz")
    show(our_vectors(russian), ["доктор", "жена", "рублей", "утром", "глаза"])
    hindi = read_lines(options.data / "other/wikipedia_hi.txt.gz")
    show(our_vectors(hindi), ["भारत", "भाषा", "नदी", "सरकार", "धर्म"])
    vectors = our_vectors(wikipedia(options.data))
    show(vectors, ["war", "bank", "king", "music", "car"])
    show(vectors, ["goverment", "recieve", "univercity", "astronomie", "unfriendliest"])


def show(vectors: WordVectors, words: list[str]) -> None:
    print()
    for word in words:
        query = word if word in vectors else vectors.infer(word)
        print(f"{word}:", ", ".join(dict(vectors.most_similar(query, topn=7))))


PARTS = {part.__name__: part for part in (corpora, ids, baskets, neighbours)}

if __name__ == "__main__":
    arguments = parse_arguments(__doc__, PARTS)
    for name in arguments.only:
        PARTS[name](arguments)
