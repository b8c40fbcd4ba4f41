"""Serve a model without this package. Needs the ``export`` extra."""

import json
import warnings
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from ._embedding.term_table import TermTable
from ._features import require_features, spelt_terms
from ._io.files import writing
from ._runtime.extras import import_extra
from ._runtime.types import FilePath
from ._text.rules import ELIDED, UNSPACED
from ._text.tokenize import Tokenizer
from ._text.vocabulary import columns_of, look_up

__all__ = ["to_model2vec"]

_UNKNOWN = "[UNK]"
_LEANING = 0.05  # the share of the tokens at which pairs of characters are missed
_MODULES = [
    ("0", ".", "sentence_transformers.models.StaticEmbedding"),
    ("1", "1_Normalize", "sentence_transformers.models.Normalize"),
]


def to_model2vec(features: Any, folder: FilePath) -> None:
    """Write a static model that model2vec and sentence-transformers load.

    The format averages a row for each token, and texts of any length are read whole.
    Its rows are close to ours, on the same axes, but not equal: it counts a repeated
    word in full, and has no unseen words, no score columns and no pairs of characters.
    To keep those, use ``save`` and ``load``.

    Parameters
    ----------
    features : estimator or Pipeline
        A fitted one-step estimator, or a fitted pipeline of the parts. It must use the
        built-in tokeniser.
    folder : str or path
        It is made if need be. The files of an earlier export are replaced.
    """
    found = require_features(features)
    table, joiners = spelt_terms(found), found.joiners
    options = table.tokenizer
    custom = options.settings()["functions"] + ["token_pattern"] * bool(
        options.token_pattern
    )
    if custom or joiners:
        raise ValueError(
            f"A model with a {(custom or ['PhraseJoiner'])[0]} of your own cannot be "
            "exported, because the format runs no Python. Fit with the built-in "
            "tokeniser, or ship the model with this package."
        )
    _warn_of_losses(table)
    unwanted = table.ignored | {_UNKNOWN}
    words = [word for word in table.columns if word not in unwanted]
    rows = table.pooling.term_rows()[look_up(words, table.columns)]
    rows = np.pad(rows, [(1, 0), (0, 0)])  # the first is that of an unknown word
    unit = table.pooling.unit
    config = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": rows.shape[1],
        "embedding_dtype": "float32",
        "normalize": unit,
        "max_length": None,
    }
    modules = [
        {"idx": i, "name": name, "path": path, "type": kind}
        for i, (name, path, kind) in enumerate(_MODULES[: 1 + unit])
    ]
    safetensors = import_extra("safetensors.numpy", "export")
    tokenizer = _tokenizer(options, [_UNKNOWN, *words])
    import_extra("tokenizers", "export").Tokenizer.from_str(tokenizer)  # it must parse
    files = {
        "model.safetensors": safetensors.save({"embeddings": rows}),
        "tokenizer.json": tokenizer.encode(),
        "config.json": json.dumps(config, indent=2).encode(),
        "modules.json": json.dumps(modules, indent=2).encode(),
    }
    Path(folder).mkdir(parents=True, exist_ok=True)
    with ExitStack() as drafts:  # no file is replaced until all are written
        for name, content in files.items():
            drafts.enter_context(writing(Path(folder, name))).write(content)


def _warn_of_losses(table: TermTable) -> None:
    if table.tokenizer.tokenizer == "cjk" and table.counts is not None:
        is_pair = [
            len(UNSPACED.findall(word)) > 1 and sum(map(str.isalpha, word)) > 1
            for word in table.words
        ]
        if (
            share := table.counts[is_pair].sum() / max(table.counts.sum(), 1)
        ) > _LEANING:
            warnings.warn(
                f"{share:.0%} of this model's tokens are pairs of characters, which "
                "the format cannot find, so its rows will be poorer. Use save and "
                "load.",
                stacklevel=3,
            )
    if not table.pooling.unit and table.pooling.name in ("focused", "idf"):
        warnings.warn(
            "With norm=None these rows are sums, and the format gives means. Fit with "
            "norm='l2' for rows that agree.",
            stacklevel=3,
        )


def _tokenizer(options: Tokenizer, words: list[str]) -> str:
    """Say our rules for text as a tokenizer.json that old and new readers load."""
    is_new = options.rules > 1
    invisible = r"[\p{Cf}\x{640}\x{fe00}-\x{fe0f}&&[^\x{200b}-\x{200d}]]"
    changes = {
        invisible if is_new else "[\xad\u2060]": "",
        "[\u2018\u2019]" if is_new else "\u2019": "'",
    }
    if is_new:
        changes |= {"i\u0307": "i", "\u0e4d\u0e32": "\u0e33", "\u0ecd\u0eb2": "\u0eb3"}
        changes["(?<=\\S)\u03c3\\b"] = (
            "\u03c2"  # Python gives a final sigma its own form
        )
    kinds = ["NFKC" if is_new else "NFC"] + ["Lowercase"] * bool(options.lowercase)
    steps: list[dict[str, Any]] = [{"type": kind} for kind in kinds]
    steps += [
        {"type": "Replace", "pattern": {"Regex": old}, "content": new}
        for old, new in changes.items()
    ]

    unspaced = UNSPACED.pattern[1:-1]
    split = options.tokenizer == "cjk"
    letter = (
        rf"[\p{{N}}\p{{Pc}}[\p{{L}}&&[^{unspaced}]]]"
        if split
        else r"[\p{L}\p{N}\p{Pc}]"
    )
    inner = r"|(?<=\p{L})[\x{b7}\x{5f3}\x{5f4}\x{2027}](?=\p{L})" * is_new
    patterns = [
        rf"(?i:{'|'.join(ELIDED)})(?='[aehiouyAEHIOUY0-9\x{{c0}}-\x{{17f}}])"
    ] * is_new
    patterns += [
        rf"{letter}(?:{letter}|\p{{M}}|['\x{{200c}}\x{{200d}}](?={letter}){inner})*"
    ]
    patterns += [r"\p{L}\p{M}*"] * split + [r"[\p{P}\p{S}]"] * options.symbols

    splitter = {"type": "Split", "behavior": "Removed", "invert": True}
    return json.dumps(
        {
            "version": "1.0",
            "added_tokens": [],
            "normalizer": {"type": "Sequence", "normalizers": steps},
            "pre_tokenizer": splitter | {"pattern": {"Regex": "|".join(patterns)}},
            "model": {
                "type": "WordLevel",
                "vocab": columns_of(words),
                "unk_token": _UNKNOWN,
            },
        }
        | dict.fromkeys(["truncation", "padding", "post_processor", "decoder"])
    )
