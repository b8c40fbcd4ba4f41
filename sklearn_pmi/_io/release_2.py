"""Turn a stored one-step model of release 0.2 into today's fields."""

from typing import Any

import numpy as np

from .._linalg.sketch import random_rows
from .._model.model import Model
from .._model.outside import KeyedVectors, Outside
from .._model.scores import LabelScores
from .._model.table import Table
from .._runtime.types import Array, fields_of
from .._text.documents import as_text
from .._text.numbering_kernel import hash_pairs, hash_words
from .._text.tokenize import END, Tokenizer


def model_fields(
    old: dict[str, Any], lowercase: bool, rules: int, is_table: bool
) -> dict[str, Any]:
    """`is_table` tells outside vectors from a table from those of a function."""
    word_keys, tokenizer = hash_words(old["words"]), Tokenizer(lowercase, rules=rules)
    table = _table(old, word_keys, _outside(old, tokenizer, is_table))
    scores = _scores(old, word_keys) if "bias" in old else None
    return Model(tokenizer, table, scores).fields()


def _table(old: dict[str, Any], word_keys: Array, outside: Outside | None) -> Table:
    pieces, idf, rotation = old["piece_rows"], old["piece_idf"], old["rotation"]
    width = pieces.shape[1] // 2 if old["exact"] else 0
    if width:  # a known piece's sketch is now part of its row
        weights = old["exact"] * idf * np.sqrt(idf / idf[-1])
        sketch = np.zeros_like(pieces)
        sketch[:, -width:] = random_rows(old["piece_keys"], width, weights[:-1])
        pieces = pieces + (sketch if rotation is None else sketch @ rotation)
    names = ["words", "counts", "ignored", "signature", "rotation"]
    return Table(
        keys=np.concatenate([word_keys, old["piece_keys"]]),
        rows=np.concatenate([old["rows"], pieces]),
        n_terms=len(word_keys),
        exact_width=width,
        exact_word=old["exact"] * float(idf[-1]),
        exact_piece=old["exact"] * float(idf[-1]),
        outside=outside,
        **{name: old[name] for name in names},
    )


def _outside(
    old: dict[str, Any], tokenizer: Tokenizer, is_table: bool
) -> Outside | None:
    if old["outside_mean"] is None:
        return None
    words, vectors = old["outside_words"], old["outside_vectors"]
    if is_table:
        kept = KeyedVectors.of_table(words, vectors, tokenizer)
    else:
        kept = KeyedVectors.of(words, vectors)
    mean, axes = old["outside_mean"], old["outside_axes"]
    return Outside(**fields_of(kept), mean=mean, axes=axes, is_unit=False)


def _scores(old: dict[str, Any], word_keys: Array) -> LabelScores:
    pairs = np.divmod(old["pair_keys"].astype(np.int64), len(word_keys) + 1)
    ids = np.column_stack([*pairs, np.full(len(pairs[0]), END)]).astype(np.int32)
    if ids[:, :2].size and not 0 <= ids[:, :2].min() <= ids.max() < len(word_keys):
        raise ValueError("its pairs are not of its terms")
    pair_keys = hash_pairs(ids.ravel(), word_keys)[1::3]
    words, unknown = np.split(old["word_squares"], [-1])
    pieces = np.zeros(len(old["piece_keys"]), np.float32)
    labels = names = old["score_names"]
    if old["target_type"] == "binary":
        labels = list(map(as_text, old["classes"].tolist()))
    same = ["bias", "dense_scale", "dense_scores", "target_type", "classes"]
    return LabelScores(
        keys=np.concatenate([word_keys, old["piece_keys"], pair_keys]),
        rows=np.concatenate([old[f"{x}_scores"] for x in ("word", "piece", "pair")]),
        squares=np.concatenate([words, pieces, old["pair_squares"], unknown]),
        labels=labels,
        names=names,
        **{name: old[name] for name in same},
    )
