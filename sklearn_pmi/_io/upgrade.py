"""Open what earlier releases stored, by one chain of steps from version to version.

A pickle of state version 1 names modules that no longer exist. They are registered
here with stand-ins, which hold the old fields until `upgrade_state` converts them.
"""

import sys
from types import ModuleType
from typing import Any

from .old_poolings import embedding_of, upgrade_pooling_step
from .release_2 import model_fields

STATE_VERSION = 4
_ONE_STEP = ("PMIVectorizer", "TargetPMIVectorizer", "PMIClassifier")
# What the models of release 0.3 and earlier lack.
_NEW_FIELDS = {
    "table.pooling": "sublinear",
    "table.unit": True,
    "table.is_compressed": False,  # but its keys are short
    "table.weights": None,
    "table.aliases": None,
    "scores.score_scale": 1.0,
    "held_out.other_keys": None,
    "head": None,
}


class _Fields:
    """Stands for an old dataclass, whose fields become attributes."""


class _Values(tuple[Any, ...]):
    """Stands for an old class that was built from its values, in order."""

    def __new__(cls, *values: Any) -> "_Values":
        return super().__new__(cls, values)


_OLD_NAMES: dict[str, dict[str, type | None]] = {  # None: it kept its name
    "_averager": {"DocumentAverager": None},
    "_batches": {"Batches": _Values},
    "_carrier": {"TermCounts": None, "TokenLists": None},
    "_drop_counts": {"drop_counts": None},
    "_embedder": {"PMISVDEmbedder": None},
    "_embedding.pooling": {"PoolingModel": _Fields},
    "_phrases": {"PhraseJoiner": None},
    "_pool": {"Lexicon": _Fields},
    "_threads": {"Workers": _Fields},
    "_vectorizer": {"CooccurrenceVectorizer": None},
    "_vocabulary": {"Limits": _Fields},
    "_weight": {"pmi_matrix": None},
    "_window": {"Window": _Values},
    "_word_vectors": {"WordVectors": None},
}


def register_old_modules(*moved: Any) -> None:
    """Let pickle import the old modules, given the classes and functions that moved."""
    by_name = {value.__name__: value for value in moved}
    for old, names in _OLD_NAMES.items():
        name = f"sklearn_pmi.{old}"
        module = sys.modules.setdefault(name, ModuleType(name))
        vars(module).update({n: value or by_name[n] for n, value in names.items()})


def upgrade_state(kind: str, state: dict[str, Any]) -> dict[str, Any]:
    """Bring the pickled state of an estimator to the current version."""
    state = dict(state)
    version = state.pop("_version", 1)
    if version > STATE_VERSION:
        raise ValueError(
            f"This {kind} was pickled with state version {version}, which is newer "
            f"than this release can read ({STATE_VERSION}). Upgrade sklearn-pmi."
        )
    for step in [_from_version_1, _from_version_2, _from_version_3][version - 1 :]:
        state = step(state)
    return state


def file_version(kind: str) -> int:
    """Give the version of the files that this release writes for a class."""
    return 3 if kind in _ONE_STEP else 1


def upgrade_file(kind: str, version: int, fields: dict[str, Any]) -> dict[str, Any]:
    """Bring the fields of an archive to the current version."""
    if version == file_version(kind):
        return fields
    if version == 2:
        return _NEW_FIELDS | fields
    is_table = "vectors" not in fields["functions"]
    lowercase = fields["parameters"]["lowercase"]
    new = dict.fromkeys(["feature_names_in", "input_kind", "pretrained"])
    return fields | new | model_fields(fields, lowercase, fields["rules"], is_table)


def upgrade_output(state: dict[str, Any]) -> dict[str, Any]:
    """Bring the pickled state of a step's output to the current version."""
    lexicon, model = state.pop("lexicon", None), state.pop("pooling_model", None)
    if old := (lexicon and _pooling_state(lexicon)) or (model and vars(model)):
        state["embedding"] = embedding_of(old)
    return state


def _from_version_1(state: dict[str, Any]) -> dict[str, Any]:
    state["_rules"] = 1
    if "norm" in state:  # the steps that pool
        state["align_to"] = None
    if "_stop_words" in state:  # a fitted DocumentAverager
        state["_stop_words"] = sorted(state["_stop_words"])
    if "_lexicon" in state:
        lexicon, vectors = state.pop("_lexicon"), state.get("word_vectors_")
        if vectors is not None:
            # The averager of a pipeline shares this object, and so learns the words.
            lexicon.words, lexicon.counts = list(vectors.words), vectors.counts
        state["_pooling_model"] = lexicon and _pooling_state(lexicon)
        state["_rotation"] = None
    if isinstance(state.get("_state"), _Values):
        window, options, _, counted = state["_state"]
        state["_state"] = {
            "window": list(window[:2]),
            "options": vars(options),
            "counted": list(counted),
        }
    return state


def _from_version_2(state: dict[str, Any]) -> dict[str, Any]:
    if "cv" in state:
        state["pretrained"] = None
    if "_model" in state:
        fields = state.pop("_model") | state.pop("_scores", {})
        names = {"target_type": "target_type_", "classes": "classes_"}
        for new, old in (names | {"score_names": "_names"}).items():
            fields[new] = state.pop(old, None)
        settings = state["lowercase"], state["_rules"], not callable(state["vectors"])
        state["_fitted"] = model_fields(fields, *settings)
    return state


def _from_version_3(state: dict[str, Any]) -> dict[str, Any]:
    if "_pooling_model" in state:
        return upgrade_pooling_step(state)
    if isinstance(state.get("_state"), list):  # counts that were given to from_counts
        state.update(_state=state["_state"][0], _stores_counts=True)
    if state.get("_fitted"):
        state["_fitted"] = _NEW_FIELDS | state["_fitted"]
    return state


def _pooling_state(lexicon: Any) -> dict[str, Any]:
    weights = dict(lexicon.weights)
    weights["focused"] = weights.pop("auto")
    return {"words": None, "counts": None, **vars(lexicon), "weights": weights}
