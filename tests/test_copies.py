"""Copies of a row never score each other, and texts that honestly recur do."""

import numpy as np
import pandas as pd
import planted
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from sklearn_pmi import TargetPMIVectorizer

N = 500
EVERY = np.arange(N)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def correlation(a, b):
    return np.corrcoef(a, b)[0, 1]


def leak(X, y, **fit):
    """Give the AUC of the held-out scores: for labels by chance, a half."""
    return roc_auc_score(y, TargetPMIVectorizer(1).fit_transform(X, y, **fit)[:, -1])


def by_chance(rng, share=0.5, length=8):
    texts = planted.sentences(rng, N, length=length)
    return np.array(texts, object), rng.random(N) < share


def without_a_word(rng, texts):
    return [" ".join(np.delete(text.split(), rng.integers(8))) for text in texts]


@pytest.mark.parametrize(
    "rows",
    [
        np.tile(EVERY, 2),
        np.r_[EVERY, np.tile(EVERY[:100], 2)],
        np.r_[EVERY, np.tile(EVERY[:100], 9)],
        np.random.default_rng(0).choice(N, N),
        np.r_[EVERY, EVERY, np.repeat([0, 1, 2], [900, 800, 700])],
    ],
    ids=["doubled", "some tripled", "some tenfold", "bootstrap", "and form letters"],
)
def test_a_copied_table_leaks_nothing(rng, rows):
    X, y = by_chance(rng)
    found = TargetPMIVectorizer(1).fit_transform(X[rows], y[rows])[rows > 2, -1]
    assert roc_auc_score(y[rows[rows > 2]], found) < 0.6


@pytest.mark.parametrize("n_copies", [N // 2, N, 3 * N])
def test_rows_that_were_augmented_leak_nothing(rng, n_copies):
    (X, y), rows = by_chance(rng), np.arange(n_copies) % N
    assert leak([*X, *without_a_word(rng, X[rows])], np.r_[y, y[rows]]) < 0.6


def test_a_rare_class_that_was_augmented_leaks_nothing(rng):
    X, y = by_chance(rng, 0.2)
    rows = rng.choice(np.flatnonzero(y), 300)
    assert leak([*X, *without_a_word(rng, X[rows])], np.r_[y, y[rows]]) < 0.65


@pytest.mark.parametrize("length", [1, 3, 8])
def test_a_class_that_was_oversampled_leaks_nothing_however_short(rng, length):
    X = np.array([" ".join(x) for x in planted.random_words(rng, N, length)])
    rows = np.r_[EVERY, rng.choice(N // 10, N)]
    assert leak(X[rows], rows < N // 10) < 0.65


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_wrong_labels_do_not_hide_copies(rng, share):
    X, y = by_chance(rng, share)
    assert leak(np.tile(X, 2), np.tile(y, 2) ^ (rng.random(2 * N) < 0.1)) < 0.6


@pytest.mark.parametrize(("length", "are_copies"), [(4, False), (14, True)])
def test_sentences_without_spaces_are_told_from_names(rng, length, are_copies):
    X = ["".join(map(chr, x)) for x in rng.integers(0x4E00, 0x5600, (N, length))]
    found = leak(X * 2, np.tile(rng.random(N) < 0.5, 2))
    assert found < 0.6 if are_copies else found > 0.9


def test_ids_that_each_occur_three_times_are_honest(rng):
    X, y = by_chance(rng, length=2)
    assert leak(np.tile(X, 3), np.tile(y, 3)) > 0.95


def test_shops_of_one_kind_may_recur_more_than_the_others(rng):
    X, shares = planted.random_words(rng, N), 1 / np.arange(1, N - 59)
    rows = np.r_[
        rng.choice(60, 300), 60 + rng.choice(N - 60, 700, p=shares / sum(shares))
    ]
    assert leak(X[rows], rows < 60) > 0.95


@pytest.mark.parametrize("mean", [0, -3])
def test_a_panel_is_honest(rng, mean):
    X, logits = by_chance(rng)[0], np.tile(rng.normal(mean, 1.2, N), 12)
    assert leak(np.tile(X, 12), rng.logistic(logits) > 0) > 0.62


@pytest.mark.parametrize("power", [0, 1])
def test_products_that_sell_again_are_honest(rng, power):
    (X, y), shares = by_chance(rng), (EVERY + 1.0) ** -power
    rows = rng.choice(N, 4 * N, p=shares / shares.sum())
    assert leak(X[rows], y[rows]) > 0.95


def test_a_few_near_copies_are_honest(rng):
    X, y = by_chance(rng)
    X, y = [*X, *without_a_word(rng, X[:60])], np.r_[y, y[:60]]
    found = TargetPMIVectorizer(1).fit_transform(X, y)[N:, -1]
    assert roc_auc_score(y[N:], found) > 0.85


def test_groups_decide(rng):
    X, y = (np.tile(column, 2) for column in by_chance(rng))
    assert leak(X, y, groups=np.arange(2 * N)) > 0.9
    model = TargetPMIVectorizer(1).fit(X, y, groups=np.tile(EVERY, 2))
    assert roc_auc_score(y, model.transform(X)[:, -1]) < 0.6


@pytest.mark.parametrize("cv", [5, KFold(shuffle=True, random_state=0)])
@pytest.mark.parametrize("respell", [str, str.title])
def test_sentences_that_were_copied_to_oversample_leak_nothing(rng, cv, respell):
    X, y = planted.sentences(rng, 600), (rng.random(600) < 0.2).astype(int)
    X += [respell(text) for text, label in zip(X, y, strict=True) if label] * 3
    y = np.pad(y, (0, len(X) - 600), constant_values=1)
    vectorizer = TargetPMIVectorizer(1, cv=cv)
    for rows in (vectorizer.fit_transform(X, y), vectorizer.fit(X, y).transform(X)):
        assert roc_auc_score(y, rows[:, -1]) < 0.62


def test_long_names_of_categories_are_no_copies(rng):
    names = planted.sentences(rng, 40)
    X, y, means = planted.categories(rng, 2000, names)
    truth = list(map(dict(zip(names, means, strict=True)).get, X))
    assert correlation(TargetPMIVectorizer(1).fit_transform(X, y)[:, -1], truth) > 0.97


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("power", [0, 1.1])
def test_a_long_tail_of_long_names_is_no_free_text(rng, classes, power):
    shares = np.arange(1, 3001.0) ** -power
    rows = rng.choice(3000, 3000, p=shares / shares.sum())
    means = rng.normal(0, 2, 3000)[rows]
    y = means + rng.normal(0, 2, 3000)
    X = [f"department of public works division {i}" for i in rows]
    y = y > 0 if classes else y
    ours = TargetPMIVectorizer(1).fit_transform(X, y)[:, -1]
    theirs = cross_val_predict(
        make_pipeline(TargetEncoder(), LinearRegression()), rows[:, None], y
    )
    assert correlation(ours, means) > correlation(theirs, means) - 0.04 > 0.3


def test_oversampling_most_of_the_texts_leaks_nothing(rng):
    X, y = np.array(planted.sentences(rng, 1000)), (np.arange(1000) % 5 - 1).clip(0)
    rows = np.r_[:1000, np.flatnonzero(y)]
    X, y = [*X[rows], *["this post has been removed"] * 350], [*y[rows], *y[:350]]
    found = TargetPMIVectorizer(1).fit_transform(X, y)[:, 1]
    assert roc_auc_score(np.equal(y, 0), found) < 0.6


@pytest.mark.parametrize("cv", [2, GroupKFold(2)])
@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_missing_group_is_named(cv, missing):
    with pytest.raises(ValueError, match=r"groups has 1 missing.*row 2"):
        TargetPMIVectorizer(1, cv=cv).fit(
            list("abcd"), [0, 1, 0, 1], groups=["p", "q", missing, "q"]
        )


@pytest.mark.parametrize("cv", [2, GroupKFold(2)])
def test_all_the_weight_in_one_group_is_refused(cv):
    with pytest.raises(ValueError, match="groups leaves no fold"):
        TargetPMIVectorizer(1, cv=cv).fit(
            list("abcd"), [0, 1, 0, 1], groups=[7, 7, 8, 8], sample_weight=[1, 1, 0, 0]
        )


@pytest.mark.parametrize("distinct", [set, np.unique, lambda x: x.unique()])
def test_a_splitter_of_the_users_is_told_that_it_got_no_groups(distinct):
    class ByGroup:
        def split(self, X, y, groups):
            for group in distinct(groups):
                yield np.flatnonzero(groups != group), np.flatnonzero(groups == group)

    with pytest.raises(ValueError, match="groups= to fit"):
        TargetPMIVectorizer(1, cv=ByGroup()).fit(list("abcd"), [0, 1, 0, 1])
