import os
from itertools import pairwise
from pathlib import Path

import dask
import dask.bag as db
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from checks import assert_same_counts
from dask import delayed
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

import sklearn_pmi.dask
from sklearn_pmi import CooccurrenceVectorizer, PMIVectorizer, WordVectors
from sklearn_pmi._cli import main


@pytest.fixture(scope="module", autouse=True)
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def bag(*partitions):
    return db.from_delayed([delayed(list)(partition) for partition in partitions])


@pytest.mark.parametrize(
    ("cuts", "window"),
    [([0, 240], 3), ([0, 0, 7, 7, 240, 240], None), (range(0, 241, 24), 3)],
)
def test_any_partitioning_equals_one_process(texts, cuts, window):
    params = {"window": window, "min_count": 14, "max_contexts": 40}
    documents = bag(*(texts[a:b] for a, b in pairwise(cuts)))
    vectorizer = CooccurrenceVectorizer(**params)
    assert sklearn_pmi.dask.fit(vectorizer, documents) is vectorizer
    assert_same_counts(
        vectorizer.counts_, CooccurrenceVectorizer(**params).fit(texts).counts_
    )


@pytest.mark.parametrize("cuts", [[0, 400], [0, 0, 90, 180, 270, 330, 400]])
def test_features_equal_those_of_one_process_whatever_repeats(texts, cuts):
    rows = [*texts[:100], "thrice", "once", *texts, "thrice", None, "thrice"]
    model = PMIVectorizer(8, min_count=3, max_df=0.1)
    expected = clone(model).fit_transform(rows)
    documents = bag(*(rows[a:b] for a, b in pairwise(cuts)))
    assert sklearn_pmi.dask.fit(model, documents) is model
    assert "thrice" in model.term_vectors_
    found = sklearn_pmi.dask.transform(model, documents).compute()
    assert_allclose(found, expected, atol=1e-5)


def test_no_text_comes_to_the_process_that_fits(texts):
    client_process = os.getpid()

    def only_on_workers(text):
        assert os.getpid() != client_process
        return text

    documents = bag(texts[:99], texts[99:]).map(only_on_workers)
    model = PMIVectorizer(4, preprocessor=only_on_workers)
    assert len(sklearn_pmi.dask.fit(model, documents).term_vectors_) == 130


def test_a_fit_that_fails_on_a_worker_changes_nothing(texts):
    model = PMIVectorizer(4).fit(texts)
    before = model.transform(texts)
    with pytest.raises(TypeError, match="must be a string"):
        sklearn_pmi.dask.fit(model, bag(texts, [{"text": "a"}]))
    assert_array_equal(model.transform(texts), before)


def test_arrays_that_dask_printed_are_refused_and_brackets_in_text_are_not():
    events = pd.DataFrame({"user": [1, 1, 2], "item": ["tea", "jam", "tea"]})
    baskets = dd.from_pandas(events.groupby("user").item.unique(), npartitions=1)
    with pytest.raises(ValueError, match="turned lists of tokens into strings"):
        sklearn_pmi.dask.fit(CooccurrenceVectorizer(), baskets)
    notes = dd.from_pandas(pd.Series(["(None given)", "[None of it]"]), npartitions=2)
    assert "given" in sklearn_pmi.dask.fit(CooccurrenceVectorizer(), notes).vocabulary_


def test_a_series_with_missing_cells_is_fitted_and_transformed(model, texts):
    texts = [None, *texts]
    series = dd.from_pandas(pd.Series(texts), npartitions=3)
    counts = sklearn_pmi.dask.fit(CooccurrenceVectorizer(), series).counts_
    expected = model.fit_transform(texts)
    assert_same_counts(counts, model[0].counts_)
    for documents in (series, bag(texts[:9], [], texts[9:])):
        assert_array_equal(
            sklearn_pmi.dask.transform(model, documents).compute(), expected
        )


def test_rows_keep_the_index_of_a_shuffled_series(texts):
    model = PMIVectorizer(2).fit(pd.Series(texts, name="text"))
    table = pd.DataFrame({"text": texts, "key": np.arange(240) * 7 % 240})
    shuffled = dd.from_pandas(table, npartitions=4).set_index("key")
    found = sklearn_pmi.dask.transform(model, shuffled.text)
    assert (found.divisions, list(found)) == (shuffled.divisions, ["text_0", "text_1"])
    assert_array_equal(found.compute().loc[table.key], model.transform(texts))

    other = dd.from_pandas(table[["key"]].assign(label=range(240)), npartitions=3)
    merged = dd.from_pandas(table, npartitions=4).merge(other, on="key")
    found = sklearn_pmi.dask.transform(model, merged.text)
    found = found.assign(label=merged.label).compute().sort_values("label")
    assert_array_equal(found[["text_0", "text_1"]], model.transform(texts))


@pytest.mark.parametrize("model", [CooccurrenceVectorizer(), PMIVectorizer(2)])
@pytest.mark.parametrize("read", [str, str.split])
def test_the_kind_of_input_is_recorded_as_by_fit(texts, model, read):
    documents = list(map(read, texts[:20]))
    found = sklearn_pmi.dask.fit(clone(model), bag([], [None], documents))
    expected = clone(model).fit([None, *documents])
    assert found._input_kind == expected._input_kind
    assert (
        abs(found.transform([texts[:1]]) - expected.transform([texts[:1]])).max() < 1e-3
    )


@pytest.mark.parametrize(
    "cells",
    [
        ["(1995)", "(2001)"],
        ["(1995-2001)", "(1,234)", "(12 34)"],
        ["[1995]", "{2001}", "[]"],
        ["('Tis so')", "(None)"],
    ],
)
def test_strings_in_brackets_are_texts(cells):
    assert list(sklearn_pmi.dask._documents(pd.Series(cells, dtype="string"))) == cells


@pytest.mark.parametrize(
    "cell",
    [
        "[np.int64(1), np.int64(2)]",
        "(np.str_('a'),)",
        "[None, np.float32(1.0)]",
        *map(str, [[1, 2], (1, None), {"a"}, ["a", None], np.array([1, 20.0])]),
        *map(str, [np.arange(50), np.array(["a", "b"]), pd.array(["a"])]),
    ],
)
def test_any_printed_list_is_refused(cell):
    with pytest.raises(ValueError, match="turned lists of tokens into strings"):
        sklearn_pmi.dask._documents(pd.Series([cell, "[]", None], dtype="string"))


def test_features_are_named_after_the_series(texts):
    series = dd.from_pandas(pd.Series(texts, name="title"), npartitions=2)
    model = sklearn_pmi.dask.fit(PMIVectorizer(2), series)
    assert model.get_feature_names_out().tolist() == ["title_0", "title_1"]


def test_the_model_is_in_the_graph_once_and_without_its_counts(model, texts):
    array = sklearn_pmi.dask.transform(model.fit(texts), bag(texts[:9], texts[9:]))
    nodes = [getattr(node, "value", None) for node in dict(array.dask).values()]
    nodes += dict(array.dask).values()
    (shared,) = {
        id(n): n for n in nodes if isinstance(n, sklearn_pmi.dask._Shared)
    }.values()
    assert not hasattr(shared.value[0], "cooccurrence_")


def test_the_command_counts_on_a_scheduler(client, model, texts, tmp_path):
    corpus, output = tmp_path / "corpus.txt", str(tmp_path / "v.npz")
    corpus.write_text("\n".join(texts))
    flags = ["--n-components", "8", "--scheduler", client.scheduler.address]
    assert main(["train", str(corpus), "-o", output, *flags]) == 0
    expected = model.fit(texts)[-1].word_vectors_.vectors
    assert_allclose(WordVectors.load(output).vectors, expected, atol=1e-4)


def test_what_is_not_distributed_or_is_empty_is_refused(model, texts):
    with pytest.raises(TypeError, match="bag or Series"):
        sklearn_pmi.dask.fit(model[0], texts)
    with pytest.raises(ValueError, match="no documents"):
        sklearn_pmi.dask.fit(model[0], bag([], []))
    with pytest.raises(ValueError, match="dense rows"):
        sklearn_pmi.dask.transform(model[0].fit(texts), bag(texts))


def test_a_worker_that_dies_while_counting_loses_nothing(texts, tmp_path):
    def split(text):
        if text == "fatal":
            with open(tmp_path / "visits", "a") as visits:
                visits.write("x")
            if Path(visits.name).read_text() == "xx":  # the pass that counts pairs
                os._exit(1)
        return text.split()

    documents = db.from_sequence([*texts[:200], "fatal", *texts[200:]], npartitions=6)
    counts = sklearn_pmi.dask.fit(
        CooccurrenceVectorizer(tokenizer=split), documents
    ).counts_
    assert (tmp_path / "visits").read_text() == "xxx"
    assert_same_counts(counts, CooccurrenceVectorizer().fit([*texts, "fatal"]).counts_)


def test_lists_that_dask_turned_into_strings_are_refused():
    baskets = pd.Series([["Whole Milk", "SKU-12"], []])
    with pytest.raises(ValueError, match=r"dataframe\.convert-string"):
        sklearn_pmi.dask.fit(CooccurrenceVectorizer(), dd.from_pandas(baskets))
    with dask.config.set({"dataframe.convert-string": False}):
        found = sklearn_pmi.dask.fit(CooccurrenceVectorizer(), dd.from_pandas(baskets))
    assert list(found.vocabulary_) == ["SKU-12", "Whole Milk"]


def test_generators_as_partitions_and_a_frozen_model_work(model, texts):
    documents = bag(texts[:99], texts[99:]).map_partitions(lambda x: (t for t in x))
    counts = sklearn_pmi.dask.fit(CooccurrenceVectorizer(), documents).counts_
    expected = model.fit_transform(texts)
    assert_same_counts(counts, model[0].counts_)
    found = sklearn_pmi.dask.transform(FrozenEstimator(model), documents)
    assert_array_equal(found.compute(), expected)
