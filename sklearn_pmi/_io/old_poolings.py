"""Turn what the parts stored up to release 0.3 into today's table.

They stored word vectors with the weights of every pooling, and chose at each call.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .._features.poolings import Embedding, table_of, without_direction
from .._model.model import Model
from .._model.outside import aliases_of
from .._runtime.threads import Workers
from .._text.tokenize import Tokenizer
from .._text.vocabulary import columns_of


def upgrade_pooling_step(state: dict[str, Any]) -> dict[str, Any]:
    """Make the table for the pooling that a step's parameters name."""
    old, rotation = state.pop("_pooling_model"), state.pop("_rotation")
    stop_words, is_averager = state.pop("_stop_words", []), "unknown" in state
    takes_text = is_averager and "word_vectors_" in state
    name = state["pooling"]
    name = name if name != "auto" else "idf" if takes_text else "focused"
    state |= {"_fitted": None, "_pooled_by": name}
    embedding = old and embedding_of(old)
    if is_averager:
        state.update(_takes_text=takes_text, _checksum=old and embedding.checksum())
    else:
        state["_embedding"] = list(embedding)
    if not (old and name):
        return state

    vectors = old["focused" if name == "focused" else "vectors"]
    if (lone := old.get("lone")) is not None and len(lone):
        vectors = vectors.copy()
        vectors[lone] = old["focused"][lone]
    counts = np.pad(embedding.counts, (0, int(takes_text)))
    table = table_of(name, embedding.words, counts, vectors, old["weights"].get(name))
    table = replace(table, unit=bool(state["norm"]))
    if name == "sif":
        table = without_direction(table, old["common"])
    if rotation is not None:
        table = table.mapped(rotation, Workers())
    if takes_text:
        tokenizer = Tokenizer(state["lowercase"], rules=state["_rules"])
        aliases = aliases_of(columns_of(table.words), tokenizer, stop_words)
        table = replace(table, ignored=stop_words, aliases=aliases)
    return state | {"_fitted": Model(Tokenizer(), table).fields()}


def embedding_of(old: dict[str, Any]) -> Embedding:
    """Numbers of documents were not stored, so take some that give the stored idf."""
    vectors = old["vectors"]
    words = old["words"] or [f"x{i}" for i in range(len(vectors))]
    counts = np.ones(len(vectors)) if old["counts"] is None else old["counts"]
    ratios = np.exp(old["weights"]["idf"][: len(vectors)].astype(float) - 1)
    n_documents = int(np.ceil(2 * ratios.max()))
    document_counts = (1 + n_documents) / ratios - 1
    return Embedding(list(words), counts, document_counts, n_documents, vectors, True)
