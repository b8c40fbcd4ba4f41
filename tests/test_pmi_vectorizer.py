"""PMIVectorizer, and what TargetPMIVectorizer has from it."""

import pickle
import zlib

import numpy as np
import pandas as pd
import planted
import polars as pl
import pytest
import reference
from checks import our_names, peak_of
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from sklearn_pmi import PMIVectorizer, TargetPMIVectorizer
from sklearn_pmi._text.distinct import Distinct

TITLES = ["police officer", "police sergeant", "bus driver", "truck driver", "nurse"]
CATEGORIES = [
    "A+",
    "A-",
    "A",
    "C#",
    "C++",
    "C",
    "😀",
    "😢",
    "paris",
    "tokyo",
    "1.5",
    "15",
]


def outside(words):
    """Stand in for a pretrained model, which knows that a lorry is a truck."""
    seeds = [zlib.crc32(word.replace("lorry", "truck").encode()) for word in words]
    return np.array([np.random.default_rng(seed).standard_normal(12) for seed in seeds])


@pytest.mark.parametrize("exact_weight", [0, 1])
def test_rows_are_unit_sums_of_term_vectors(texts, exact_weight):
    vectorizer = PMIVectorizer(16, exact_weight=exact_weight)
    rows, table = vectorizer.fit_transform(texts), vectorizer.term_vectors_
    counts = reference.term_counts([text.split() for text in texts], table.words)
    assert rows.dtype == np.float32
    assert_allclose(
        rows, reference.unit(reference.damp(counts) @ table.vectors), atol=1e-5
    )


def test_a_misspelt_title_is_nearest_to_its_own():
    vectorizer = PMIVectorizer()
    rows = vectorizer.fit_transform(TITLES)
    typos = ["polce oficer", "police sargeant", "bus drver", "truk driver", "nurses"]
    assert (vectorizer.transform(typos) @ rows.T).argmax(axis=1).tolist() == [*range(5)]
    assert not vectorizer.transform(["", None, "жук"]).any()


@pytest.mark.parametrize("k", [3, 30, 256])
@pytest.mark.parametrize("strings", [CATEGORIES, [f"{i:x}" for i in range(300)]])
def test_different_strings_get_different_unit_rows(strings, k):
    rows = PMIVectorizer(k).fit_transform(strings)
    assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-5)
    assert len(np.unique(rows.round(3), axis=0)) == len(strings)


@pytest.mark.parametrize(
    "X",
    [["a"], ["a", "b", "c"] * 9, [None, ""], pd.Series([np.nan] * 2), ["x" * 10**6]],
)
@pytest.mark.parametrize("k", [1, 256])
def test_the_smallest_columns_need_no_warning(X, k):
    vectorizer = PMIVectorizer(k, exact_weight=k % 2)
    rows = vectorizer.fit_transform(X)
    assert rows.shape == (len(X), k)
    assert rows.any(axis=1).tolist() == [isinstance(x, str) and x != "" for x in X]
    assert_array_equal(vectorizer.transform(X), rows)
    assert not vectorizer.transform(["жук"]).any()


def test_a_column_of_ids_has_rows_though_no_word_repeats():
    assert (
        PMIVectorizer(4)
        .fit_transform([f"{i:x}" for i in range(21_000)])
        .any(axis=1)
        .all()
    )


def test_unspaced_text_needs_no_tokeniser():
    vectorizer = PMIVectorizer()
    rows = vectorizer.fit_transform(["今天天气很好", "这家饭店很好吃", "ฉันชอบกินข้าว"])
    found = vectorizer.transform(["天气不好", "饭店不好吃", "กินข้าวผัด"])
    assert (found @ rows.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_a_repeated_string_is_read_once_and_counted_every_time():
    seen, X = [], ["the cat", "the dog", "a bird", "the cat", "the cat"]
    vectorizer = PMIVectorizer(
        4, min_count=3, preprocessor=lambda x: seen.append(x) or x
    )
    rows = vectorizer.fit_transform(X)
    assert (seen, vectorizer.term_vectors_.words) == (X[:3], ["the", "cat"])
    assert_array_equal(rows, [vectorizer.transform([x])[0] for x in X])


def test_repeats_are_found_across_batches(texts, monkeypatch, small_pieces):
    expected = np.tile(PMIVectorizer(8, min_count=1).fit_transform(texts), (3, 1))
    monkeypatch.setattr("sklearn_pmi._text.distinct._BATCH", 500)
    found = PMIVectorizer(8, min_count=1).fit_transform(iter(texts * 3))
    assert_array_equal(found, expected)


def test_documents_that_look_alike_in_memory_are_no_repeats():
    X = ["ab", "\u6261", "ab\0", ["ab"], ["a", "b"], ["b", "a"], "", [], "ab", ["ab"]]
    distinct = Distinct(X)
    assert list(distinct) == X[:8]
    assert distinct.numbers().tolist() == [*range(8), 0, 3]


def test_many_repeats_cost_little_more_than_their_rows():
    assert (
        peak_of(PMIVectorizer(30).fit_transform, TITLES * 40_000) < 1.4 * 200_000 * 120
    )


@pytest.mark.parametrize("limit", [{"stop_words": ["police"]}, {"max_df": 2}])
def test_a_dropped_word_gets_no_row_from_its_pieces(limit):
    vectorizer = PMIVectorizer(**limit).fit([*TITLES, "police policeman"])
    assert vectorizer.transform(["police", "polic"]).any(axis=1).tolist() == [
        False,
        True,
    ]


def test_exact_weight_tells_model_numbers_apart():
    rng = np.random.default_rng(0)
    codes = ["".join(rng.choice(list("abcdefgh0123456789"), 7)) for _ in range(600)]
    kinds = rng.choice(["sony camera", "bose speaker", "lg washer"], 600)

    def matched(exact_weight):
        vectorizer = PMIVectorizer(128, exact_weight=exact_weight)
        rows = vectorizer.fit_transform(
            [f"{a} {b}" for a, b in zip(kinds, codes, strict=True)]
        )
        queries = vectorizer.transform([f"{code}x" for code in codes])
        return np.mean((queries @ rows.T).argmax(axis=1) == np.arange(600))

    assert matched(1) > 0.9


def test_a_function_is_asked_once_and_only_for_new_words(small_pieces):
    asked = []
    vectorizer = PMIVectorizer(
        min_count=2, vectors=lambda w: asked.append(w) or outside(w)
    )
    rows = vectorizer.fit_transform([*TITLES, "truck"])
    assert_array_equal(vectorizer.transform([*TITLES, "truck"]), rows)
    found = vectorizer.transform([f"lorry {'nurse ' * i}" for i in range(99)] + ["van"])
    assert [sorted(words) for words in asked] == [
        sorted(set(" ".join(TITLES).split())),
        ["lorry", "van"],
    ]
    assert (rows @ found[0]).argmax() == 5


def test_outside_vectors_lose_only_a_mean_that_the_words_share():
    words = ["physician", "lawyer", "teacher", "car", "doc", "atty", "tutor", "auto"]
    vectors = np.diag([7.0, 19, 17, 13, 0])[:4]
    vectors = np.vstack([vectors, 0.2 * vectors])
    # A few long vectors have a mean of their own, which must not swamp a short one.
    model = PMIVectorizer(vectors=dict(zip(words, vectors, strict=True)))
    rows = model.fit_transform(words[:4])
    assert (model.transform(words[4:]) @ rows.T).argmax(axis=1).tolist() == [0, 1, 2, 3]
    vectors[:, 4] = 300
    model = PMIVectorizer(vectors=dict(zip(words, vectors, strict=True)))
    rows = model.fit_transform(words[:4])
    assert np.triu(rows @ rows.T, 1).max() < 0.1


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda words: outside(words)[1:], "returned shape"),
        (lambda words: outside(words)[:, 0], "returned shape"),
        (lambda words: outside(words) * np.nan, "NaN or infinity for"),
        (lambda words: words, "of numbers"),
    ],
)
def test_a_bad_answer_of_the_function_is_named(function, message):
    with pytest.raises(ValueError, match=message):
        PMIVectorizer(vectors=function).fit(TITLES)


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_features_are_named_after_the_column(container):
    table = pd.DataFrame({"title": TITLES}, index=[9, 8, 7, 6, 5])
    for X in (table, table.title, pl.from_pandas(table), pl.Series("title", TITLES)):
        frame = PMIVectorizer(2).set_output(transform=container).fit_transform(X)
        assert list(frame.columns) == ["title_0", "title_1"]
    columns = make_column_transformer((PMIVectorizer(1), "title")).fit(table)
    assert columns.get_feature_names_out().tolist() == ["pmivectorizer__title_0"]


@pytest.mark.parametrize("kind", [PMIVectorizer, TargetPMIVectorizer])
def test_a_grid_search_finds_the_planted_topics(kind, texts, topics):
    pipeline = Pipeline([("text", kind()), ("model", LogisticRegression())])
    search = GridSearchCV(pipeline, {"text__n_components": [1, 8]}, cv=2)
    assert search.fit(texts, topics).best_score_ > 0.85


@pytest.mark.parametrize("kind", [PMIVectorizer, TargetPMIVectorizer])
@pytest.mark.parametrize("source", ["none", "table", "function"])
def test_a_saved_model_gives_identical_rows(kind, source, tmp_path):
    words = [*" ".join(TITLES[:4]).split(), "Lorry"]
    table = dict(zip(words, outside(words), strict=True))
    vectors = {"none": None, "table": table, "function": outside}[source]
    earlier = PMIVectorizer(8).fit(TITLES).term_vectors_
    model = kind(
        8, vectors=vectors, exact_weight=1, stop_words={"bus"}, align_to=earlier
    )
    model.fit(pd.Series(TITLES, name="title"), list("aabbc")).save(
        path := tmp_path / "m.npz"
    )
    functions = {"vectors": outside} if source == "function" else {}
    probe = [*TITLES, "lorry drivr", "bus", None]
    for loaded in (kind.load(path, **functions), pickle.loads(pickle.dumps(model))):
        assert_array_equal(loaded.transform(probe), model.transform(probe))
        assert_array_equal(
            loaded.get_feature_names_out(), model.get_feature_names_out()
        )
        assert clone(loaded).fit_transform(TITLES, list("aabbc")).any()
    assert our_names(model) == {kind.__name__, "WordVectors"}
    if functions:
        with pytest.raises(ValueError, match=r"load\(path, vectors="):
            kind.load(path)


@pytest.fixture
def large(monkeypatch):
    """Make min_count="auto" take any corpus for a large one."""
    monkeypatch.setattr("sklearn_pmi._features.terms.auto_min_count", lambda _: 2)


def test_a_rare_emoji_or_code_keeps_a_row_in_a_large_corpus(texts, large):
    rows = PMIVectorizer(8).fit_transform([*texts, "XZ", "🙂", "😡"])[-3:]
    assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-5)
    assert len(np.unique(rows, axis=0)) == 3


def test_only_a_large_corpus_loses_words_that_occur_once(texts, request):
    X = [*texts, lookalike := texts[0].split()[0] + "s"]
    assert PMIVectorizer(4).fit(X).coverage([lookalike]) == 1
    request.getfixturevalue("large")
    assert 0 < PMIVectorizer(4).fit(X).coverage([lookalike]) < 1


def test_a_column_of_ids_keeps_them_up_to_a_bound(monkeypatch, large):
    X = [f"order{i}" for i in range(300)]
    assert (PMIVectorizer(4).fit(X).coverage(X) == 1).all()
    monkeypatch.setattr("sklearn_pmi._features.terms._MOST_HIDDEN", 50)
    assert (PMIVectorizer(4).fit(X).coverage(X) == 1).sum() == 50


def test_a_word_without_its_accents_is_nearest_to_its_own():
    vectorizer = PMIVectorizer()
    rows = vectorizer.fit_transform(["Plate", "Pâté", "Soup", "Pâte"])
    cosines = rows @ vectorizer.transform(["pate"])[0]
    assert cosines[0] < min(cosines[1], cosines[3])
    assert rows[1] @ rows[3] < 0.99


@pytest.mark.parametrize("kind", [PMIVectorizer, TargetPMIVectorizer])
def test_coverage_is_the_share_of_the_words_that_are_known(kind):
    model = kind(4, stop_words=["the"]).fit([*TITLES, "nurse!"], list("aabbcc"))
    expected = {
        "Police driver": 1,
        "the police жук жук!!": 1 / 3,
        "nurs": (5 / 8) ** 2,  # five of its seven pieces are those of nurse
        "!": 1,
        "🙂": 0,
        "the": 0,
        "": 0,
        None: 0,
    }
    assert_allclose(model.coverage([*expected, *expected]), [*expected.values()] * 2)
    assert model.coverage([]).shape == (0,)


def test_coverage_tells_typos_from_random_strings():
    rng = np.random.default_rng(0)
    words, junk = planted.random_words(rng, 2, 1000)
    model = PMIVectorizer(4).fit(words)
    assert model.coverage([word + "s" for word in words]).min() > 0.4
    assert model.coverage(junk).mean() < 0.1


def test_many_components_for_few_texts_make_no_square_table():
    assert peak_of(PMIVectorizer(12_000).fit_transform, TITLES) < 50e6
