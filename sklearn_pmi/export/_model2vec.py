"""A folder that model2vec and sentence-transformers load."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from .._io.files import all_or_nothing, writing
from .._model.table import Table
from .._runtime.extras import import_extra
from .._runtime.types import Array, FilePath
from .._text.rules import UNSPACED
from .._text.tokenize import Tokenizer
from .._text.vocabulary import columns_of
from ._refusals import portable_features
from ._tokenizer_json import UNKNOWN, describe, vocabulary

_MOST_LOST = 0.05  # the share of the tokens that may be pairs of characters
_MODELS = "sentence_transformers.models"
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": f"{_MODELS}.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": f"{_MODELS}.Normalize"},
]


def to_model2vec(features: Any, folder: FilePath) -> None:
    """Write a static model that model2vec and sentence-transformers load.

    The format averages a row for each token, and texts of any length are read whole.
    Its rows are close to ours, on the same axes, but not equal: it counts a repeated
    word in full, and has no unseen words, no score columns and no pairs of characters.
    With ``min_count="auto"``, it also lacks the words that only one row held. To keep
    all those, use :func:`to_onnx` or ``save``.

    Parameters
    ----------
    features : estimator or Pipeline
        A fitted one-step estimator, or a fitted pipeline of the parts. It must have
        been fitted on strings with the built-in tokeniser, and give rows of length 1.
    folder : str or path
        It is made if need be. The files of an earlier export are replaced together, or
        not at all. Other files of those names are refused.
    """
    model = portable_features(features).model
    table, unwanted = model.table.flattened(), {UNKNOWN, *model.table.ignored}
    _refuse_wrong_rows(table, model.tokenizer)
    tokens = vocabulary(model.tokenizer, [x for x in table.words if x not in unwanted])
    rows = _rows(table, tokens)
    config = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": rows.shape[1],
        "embedding_dtype": "float32",
        "normalize": True,
        "max_length": None,
    }
    safetensors = import_extra("safetensors.numpy", "export")
    tokenizer = json.dumps(describe(model.tokenizer, tokens))
    import_extra("tokenizers", "export").Tokenizer.from_str(tokenizer)  # it must parse
    files = {
        Path(folder, "model.safetensors"): safetensors.save({"embeddings": rows}),
        Path(folder, "tokenizer.json"): tokenizer.encode(),
        Path(folder, "config.json"): json.dumps(config, indent=2).encode(),
        Path(folder, "modules.json"): json.dumps(_MODULES, indent=2).encode(),
    }
    taken = list(filter(Path.exists, files))
    if taken and _keys_of(Path(folder, "config.json")) != config.keys():
        raise FileExistsError(
            f"{taken[0]} is not from an earlier export, and would be overwritten. "
            "Choose a new or empty folder."
        )
    Path(folder).mkdir(parents=True, exist_ok=True)
    with all_or_nothing():
        for path, content in files.items():
            with writing(path) as file:
                file.write(content)


def _rows(table: Table, tokens: dict[str, list[str]]) -> Array:
    """Give zeros for an unknown word, and then the row of each token."""
    own, columns = table.take(np.arange(len(table.words))), columns_of(table.words)
    rows = np.zeros((1 + len(tokens), own.shape[1]), np.float32)
    for row, words in zip(rows[1:], tokens.values(), strict=True):
        for word in words:
            row += own[columns[word]]
    return rows


def _keys_of(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes()).keys()
    except (OSError, ValueError, AttributeError):
        return None


def _refuse_wrong_rows(table: Table, tokenizer: Tokenizer) -> None:
    if not table.words:
        raise ValueError(
            "This model knows all its words by their hashes alone, and the format "
            "needs their spellings. Fit it with min_count=1, or use to_onnx."
        )
    if tokenizer.tokenizer == "cjk":
        is_pair = [
            len(UNSPACED.findall(word)) > 1 and sum(map(str.isalpha, word)) > 1
            for word in table.words
        ]
        share = table.counts[is_pair].sum() / max(table.counts.sum(), 1)
        if share > _MOST_LOST:
            raise ValueError(
                f"{share:.0%} of this model's tokens are pairs of characters, which "
                "the format cannot find, so its rows would be wrong. Use to_onnx, or "
                "save and load."
            )
    if not table.unit:
        raise ValueError(
            "With norm=None the format's rows would have the wrong length: it takes "
            "means, in which sentence-transformers also counts unknown words. Set "
            "norm='l2', or use to_onnx."
        )
