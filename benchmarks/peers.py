"""gensim's models, in their fastest mode, with their vectors kept between runs."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from sklearn_pmi import WordVectors

PEERS = {
    "cbow": "word2vec CBOW",
    "skipgram": "word2vec skip-gram",
    "fasttext": "fastText",
}


def write_tokens(documents: Iterable[list[str]], path: Path) -> Path:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(" ".join(tokens) + "\n" for tokens in documents)
    return path


def train(peer: str, tokens: Path, **settings: Any) -> WordVectors:
    from gensim.models import FastText, Word2Vec

    model = (FastText if peer == "fasttext" else Word2Vec)(
        corpus_file=str(tokens),
        sg=int(peer != "cbow"),
        **{"vector_size": 100, "window": 5, "min_count": 5, "workers": 2} | settings,
    )
    return WordVectors(model.wv.index_to_key, model.wv.vectors)


def cached(
    peer: str, stem: Path, documents: Callable[[], Iterable[list[str]]], **settings: Any
) -> WordVectors:
    """Train a peer on the documents, unless an earlier run has."""
    details = "".join(f"-{name}{value}" for name, value in settings.items())
    path = stem.with_name(f"{stem.name}-{peer}{details}.npz")
    if not path.exists():
        tokens = write_tokens(documents(), path.with_suffix(".txt"))
        train(peer, tokens, **settings).save(path)
        tokens.unlink()
    return WordVectors.load(path)
