from pathlib import Path

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from checks import peak_of
from numpy.testing import assert_array_equal
from scipy import sparse

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder, PMIVectorizer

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
        pa.array,
        lambda x: pa.record_batch({"header": x}),
        lambda x: nw.from_native(pl.DataFrame({"header": x})),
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
        ({"text": TEXTS, "label": [0, 1, 0]}, r"X is a dict.*X\['text'\]"),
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
        count(np.tri(3))
    with pytest.raises(ValueError, match=r"contains NaN.*as lists"):
        count(pd.DataFrame([[1, 2], [3, None]]))


BIG = [2**60 + 1, 2**60 + 2, None]


@pytest.mark.parametrize(
    "X",
    [
        pl.Series([BIG]),
        nw.from_native(pl.Series([BIG]), series_only=True),
        pl.DataFrame({"a": [BIG]}),
        pa.array([BIG]),
        pa.chunked_array([[BIG]]),
        pa.table({"a": [BIG]}),
        list(pa.array([BIG])),
        pd.Series(pd.arrays.ArrowExtensionArray(pa.array([BIG]))),
        pd.DataFrame({0: BIG[:1], 1: np.array(BIG[1:2], np.uint64)}),
    ],
)
def test_large_ids_stay_exact_beside_nulls_and_other_types(X):
    assert count(X)[0] == list(map(str, BIG[:2]))


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: pa.table({"a": x})])
def test_a_null_in_a_dictionary_column_is_a_zero_row(wrap):
    column = pa.chunked_array([pa.array(["a", None, "b"]).dictionary_encode()])
    assert count(wrap(column)) == (["a", "b"], [[1, 0], [0, 0], [0, 1]])


def test_one_long_text_does_not_pad_the_others():
    column = pl.Series(["a b"] * 10_000 + ["c " * 5000])
    assert peak_of(CooccurrenceVectorizer().fit, column) < 40e6  # padded: 400 MB


def test_a_sparse_table_stays_sparse():
    matrix = sparse.random(20_000, 500, 0.004, random_state=0, data_rvs=np.ones)
    table = pd.DataFrame.sparse.from_spmatrix(matrix.astype(int))
    assert peak_of(PMISVDEmbedder(2, context="row").fit, table) < 40e6  # dense: 80 MB


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([pd.DataFrame({"text": TEXTS})], "chunksize"),
        ([{"id": 1, "body": "the otter"}], r"x\['body'\]"),
        ([Path("a.txt")], "read_text"),
        ([[["the", "cat"], ["a", "dog"]]], "Flatten"),
        ([object()], "attribute"),
        (pl.LazyFrame({"text": TEXTS}), "collect"),
    ],
)
def test_each_wrong_type_gets_its_own_advice(X, message):
    with pytest.raises(TypeError, match=message):
        CooccurrenceVectorizer().fit(X)


def test_a_table_of_events_warns():
    with pytest.warns(UserWarning, match=r"groupby\('user'\)\['item'\]"):
        CooccurrenceVectorizer().fit(pd.DataFrame({"user": [1, 2], "item": [5, 6]}))


@pytest.mark.parametrize("kind", [CooccurrenceVectorizer, PMIVectorizer])
@pytest.mark.parametrize("container", [np.array, pd.DataFrame, list])
def test_measurements_are_no_documents(kind, container):
    with pytest.raises(ValueError, match="not whole"):
        kind().fit(container([[1.5, 2], [3, 4]]))


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_column_names_of_a_table_are_never_taken_for_words(frame):
    table = frame({"word": ["the", "a"]})
    options = {"stop_words": table, "vocabulary": table, "tokenizer": lambda _: table}
    for name, value in options.items():
        with pytest.raises(TypeError, match="Pass one column"):
            count(TEXTS, **{name: value})
    assert count(TEXTS, stop_words=table["word"])[0] == ["dog", "cat", "end"]


def test_a_document_past_the_limit_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="more than 268,435,456 characters"):
        count([range(2**40)])
    monkeypatch.setattr("sklearn_pmi._text.documents.MAX_DOCUMENT_SIZE", 5)
    assert count(["ab cd"])[0] == count([["ab", "cd"]])[0]
    for X in (["a", "ab cde"], [["abc", "def"]], np.array(["ab cde"])):
        with pytest.raises(ValueError, match="Split it"):
            count(X)


@pytest.mark.parametrize(
    "X",
    [
        [["the otter eats fish"], ["a tram runs late"]],
        [["The otter eats fish.", "A tram runs late!"]],
        [["a", "b"]] * 100
        + [[f"otter {i} eats its fish", f"tram {i} runs late"] for i in range(1000)],
        [[f"otter {i} eats its fish", f"tram {i} runs late again"] for i in range(30)],
    ],
)
def test_lists_of_sentences_are_refused_and_baskets_are_not(X):
    with pytest.raises(ValueError, match="these are sentences"):
        count(X)
    basket = ["red retro spot lunch bag", "set of three cake tins"]
    assert count([basket] * 40)[0] == basket


@pytest.mark.parametrize(
    "name", ["Keep calm and carry on {}!", "red spot lunch bag {}"]
)
def test_items_that_recur_are_items_in_any_order(name):
    items = list(map(name.format, range(120)))
    baskets = [[item] for item in items] + [items[i : i + 3] for i in range(120)]
    for X in (baskets, baskets[::-1]):
        assert set(count(X)[0]) == set(items)


@pytest.mark.parametrize(
    "X",
    [
        np.eye(3),
        np.eye(3).tolist(),
        np.eye(4, dtype=bool).tolist(),
        np.tri(3, dtype=bool),
        np.tri(12),
        pd.get_dummies(list("abcd"), drop_first=True),
        pl.Series("x", list("abc")).to_dummies(),
    ],
)
def test_an_indicator_matrix_is_refused(X):
    with pytest.raises(ValueError, match="one-hot"):
        PMIVectorizer().fit(X)


@pytest.mark.parametrize("kind", [CooccurrenceVectorizer, PMIVectorizer])
def test_after_a_fit_on_strings_a_row_of_text_is_text(kind):
    model = kind().fit(TEXTS)
    rows = model.transform([["THE CAT!"], ["Dog"], ["The cat", "A dog"], ["a", "dog"]])
    expected = model.transform(["the cat!", "dog", "the cat a dog", "a dog"])
    assert abs(rows - expected).max() < 1e-6
    assert abs(rows).sum(axis=1).all()


@pytest.mark.parametrize(
    ("X", "kind"),
    [
        (["a b", None], "texts"),
        ([["a", "b"], None], "tokens"),
        (np.array([[3, 4]]), "tokens"),
        (["a b", ["a"]], None),
    ],
)
def test_a_fit_records_the_kind_of_its_documents(X, kind):
    assert getattr(CooccurrenceVectorizer().fit(X), "_input_kind", None) == kind


def test_after_a_fit_on_lists_a_lone_item_stays_whole():
    vectorizer = CooccurrenceVectorizer().fit(TEXTS).fit([["Whole milk", "milk"]])
    assert vectorizer.transform([["Whole milk"]]).toarray().tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("codes", "container"),
    [
        ([123, 456], lambda x: pd.DataFrame({"code": x})),
        ([123, 456], lambda x: np.array(x)[:, None]),
        (["123", "456"], lambda x: pd.DataFrame({"code": x})),
        (["123", "456"], lambda x: pl.DataFrame({"code": x})),
        (["123", "456"], lambda x: np.array(x)[:, None]),
        (["123", "456"], pd.Series),
        (["123", "456"], np.array),
    ],
)
def test_codes_may_come_back_as_floats_with_gaps(codes, container):
    vectorizer = CooccurrenceVectorizer().fit(container(codes))
    rows = vectorizer.transform(container([123.0, np.nan]))
    assert rows.toarray().tolist() == [[1, 0], [0, 0]]


@pytest.mark.parametrize(
    "frame",
    [pd.DataFrame, pl.DataFrame, pa.table, lambda x: nw.from_native(pd.DataFrame(x))],
)
def test_a_table_of_one_column_leaves_its_name(frame):
    vectorizer = CooccurrenceVectorizer().fit(frame({"title": TEXTS}))
    assert vectorizer.feature_names_in_.tolist() == ["title"]
    assert vectorizer.n_features_in_ == 1
    for X in (frame({"title": TEXTS}), TEXTS, pd.Series(TEXTS, name="other")):
        assert vectorizer.transform(X).toarray().tolist() == COUNTS
    with pytest.raises(ValueError, match="feature names should match"):
        vectorizer.transform(frame({"other": TEXTS}))
    assert not hasattr(vectorizer.fit(TEXTS), "feature_names_in_")


def test_a_narwhals_series_keeps_its_name_and_index():
    column = pd.Series(TEXTS, [10, 4, 7], name="title")
    model = PMIVectorizer(2).set_output(transform="pandas")
    found = model.fit_transform(nw.from_native(column, series_only=True))
    pd.testing.assert_frame_equal(found, model.fit_transform(column))
    assert found.index.tolist() == [10, 4, 7]
