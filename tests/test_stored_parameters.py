"""Parameters that skops cannot load are stored as builtins. tests/peers runs skops."""

import pickle
import pickletools
import re
from pathlib import Path

import pytest
from sklearn import model_selection
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from sklearn_pmi import CooccurrenceVectorizer, TargetPMIVectorizer


class OwnSplitter(model_selection.KFold):
    pass


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("token_pattern", re.compile(r"\w+", re.ASCII)),
        ("stop_words", ENGLISH_STOP_WORDS),
        ("vectors", Path("folder/vectors.txt")),
        ("cv", model_selection.StratifiedKFold(3, shuffle=True, random_state=4)),
        ("cv", model_selection.RepeatedKFold(n_splits=3, n_repeats=1)),
        ("cv", model_selection.TimeSeriesSplit(3, gap=2)),
        ("cv", model_selection.LeaveOneGroupOut()),
        ("cv", model_selection.PredefinedSplit([0, 1, 1])),
    ],
)
def test_a_parameter_is_stored_as_builtins_and_comes_back(name, value):
    model = TargetPMIVectorizer(**{name: value})
    stored = pickle.dumps(model, protocol=3)
    steps = pickletools.genops(stored)
    modules = {re.split("[. ]", x)[0] for step, x, _ in steps if step.name == "GLOBAL"}
    assert modules <= {"sklearn_pmi", "numpy"}
    loaded = getattr(pickle.loads(stored), name)
    assert getattr(model, name) is value
    assert type(loaded) is type(value)
    assert repr(loaded) == repr(value) if name == "cv" else loaded == value


def test_a_splitter_of_the_users_own_is_stored_as_it_is():
    loaded = pickle.loads(pickle.dumps(TargetPMIVectorizer(cv=OwnSplitter(3))))
    assert type(loaded.cv) is OwnSplitter


def test_a_state_can_name_only_a_splitter():
    state = CooccurrenceVectorizer().__getstate__()
    state["_coded"] = {"window": ("cross_val_score", {})}
    with pytest.raises(ValueError, match="no splitter 'cross_val_score'"):
        CooccurrenceVectorizer().__setstate__(state)
