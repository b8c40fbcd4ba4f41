from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_pmi import CooccurrenceVectorizer

TEXTS = ["the cat the dog", "a dog", "the end"]
TERMS = ["the", "dog", "a", "cat", "end"]
COUNTS = [[2, 1, 0, 1, 0], [0, 1, 1, 0, 0], [1, 0, 0, 0, 1]]


def count(X, **params):
    vectorizer = CooccurrenceVectorizer(**params)
    counts = vectorizer.fit_transform(X).toarray().tolist()
    return list(vectorizer.vocabulary_), counts


@pytest.mark.parametrize(
    "container",
    [
        list,
        tuple,
        iter,
        np.array,
        lambda x: (text for text in x),
        lambda x: dict(enumerate(x)).values(),
        lambda x: list(np.array(x)),
        lambda x: np.array(x, object),
        lambda x: np.array(x)[:, None],
        lambda x: pd.Series(x, [10, 4, 7]),
        lambda x: pd.Series(x, dtype=object),
        lambda x: pd.Series(x, dtype="string"),
        lambda x: pd.Series(x, dtype="string[pyarrow]"),
        lambda x: pd.Series(x, dtype="category"),
        lambda x: pd.DataFrame({"header": x}),
        pd.Index,
        pl.Series,
        lambda x: pl.Series(x, dtype=pl.Categorical),
        lambda x: pl.DataFrame({"header": x}),
        lambda x: [text.split() for text in x],
        lambda x: [x[0], tuple(x[1].split()), np.array(x[2].split())],
        lambda x: pd.Series(x).str.split(),
        lambda x: pl.Series(x).str.split(" "),
    ],
)
def test_every_container_gives_the_same(container):
    assert count(container(TEXTS)) == (TERMS, COUNTS)


def test_a_generator_goes_through_a_pipeline(model, texts):
    assert_array_equal(model.fit_transform(iter(texts)), model.fit_transform(texts))


def test_token_lists_are_taken_as_given():
    assert count([["New York", "é"], ["é"]]) == (["é", "New York"], [[1, 1], [1, 0]])


def test_item_ids_become_strings():
    expected = (["3", "9", "7"], [[1, 0, 1], [1, 2, 0]])
    assert count([[7, 3], [3, 9, 9]]) == expected
    assert count([{7, 3}, np.array([3.0, 9, 9])]) == expected
    assert count(np.array([[7, 3, 0], [3, 9, 9]]), stop_words=[0]) == expected


def test_an_array_of_ids_has_a_fixed_width_and_lists_do_not():
    vectorizer = CooccurrenceVectorizer().fit(np.array([[1, 2], [2, 3]]))
    with pytest.raises(ValueError, match="expecting 2 features"):
        vectorizer.transform(np.array([[1, 2, 3]]))
    assert vectorizer.transform([[1, 2, 3]]).sum() == 3


@pytest.mark.parametrize(
    "missing", [None, np.nan, np.float32("nan"), pd.NA, pd.NaT, ""]
)
@pytest.mark.parametrize(
    "container",
    [list, lambda x: pd.Series(x, dtype=object), lambda x: pd.DataFrame({"a": x})],
)
def test_a_missing_cell_is_a_zero_row(container, missing):
    assert count(container([missing, "a b", missing])) == (
        ["a", "b"],
        [[0, 0], [1, 1], [0, 0]],
    )


def test_a_column_with_no_text_at_all_can_be_transformed(model, texts):
    model.fit(texts)
    for X in [
        pd.Series([np.nan]),
        pd.DataFrame({"a": [np.nan]}),
        pl.Series([None]),
        ["?"],
    ]:
        assert_array_equal(model.transform(X), np.zeros((1, 8)))


@pytest.mark.parametrize("number", [1984, 1984.0, np.int64(1984)])
def test_a_number_in_a_text_column_is_its_text(number):
    assert count(["a cat", number]) == (["1984", "a", "cat"], [[0, 1, 1], [1, 0, 0]])


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("one bare string", "pass a list of documents"),
        (Path("corpus.txt"), "To read a file"),
        (pd.DataFrame({"a": TEXTS, "b": TEXTS}), "ColumnTransformer"),
        (pl.DataFrame({"a": TEXTS, "b": [1, 2, 3]}), "ColumnTransformer"),
        (np.arange(3), "Reshape"),
        ([b"bytes"], "Decode"),
        ([{"text": "a"}], "found dict"),
        ({"a": "text"}, "X is a dict"),
        (sparse.eye(3), "context='row'"),
        ([], "no documents"),
        (["", "?!"], "no document holds a token"),
    ],
)
def test_what_is_no_corpus_gets_its_cure(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        CooccurrenceVectorizer().fit(X)


@pytest.mark.parametrize("dtype", ["int64", "Int64", object])
def test_ids_too_large_for_a_float_stay_apart(dtype):
    ids = [[2**60 + 1, 2**60 + 2], [2**60 + 3, 2**60 + 4]]
    assert count(pd.DataFrame(ids, dtype=dtype))[0] == list(map(str, ids[0] + ids[1]))


def test_rows_of_a_text_column_that_hold_no_string_are_still_text():
    table = pd.DataFrame({"text": ["a cat", 1984, None]})
    found = CooccurrenceVectorizer().fit(table).transform(table[1:])
    assert found.toarray().tolist() == [[1, 0, 0], [0, 0, 0]]


def test_tables_that_are_hardly_ids_name_the_right_way():
    with pytest.warns(UserWarning, match=r"only 0 and 1.*context='row'"):
        count(np.eye(3))
    with pytest.raises(ValueError, match=r"contains NaN.*as lists"):
        count(pd.DataFrame([[1, 2], [3, None]]))
