import io
import math
import sys
from itertools import combinations

import numpy as np
import pytest
from checks import uncut
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier

from sklearn_pmi import WordVectors, plot
from sklearn_pmi._runtime.extras import import_extra


@pytest.fixture
def ax():
    return Figure((8, 6), layout="constrained").subplots()


def test_the_map_shows_words_and_neighbours_with_no_overlap(model, texts, ax):
    vectors, words = model.fit(texts)[-1].word_vectors_, ["t0w0", "t1w0", "t2w0"]
    assert plot.word_map(vectors, words, topn=8, ax=ax) is ax
    expected = {*words, *(x for w in words for x, _ in vectors.most_similar(w, topn=8))}
    assert {label.get_text() for label in ax.texts} == expected
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_the_spectrum_is_the_singular_values(model, texts, ax):
    embedder = model.fit(texts)[-1]
    assert plot.spectrum(embedder, ax=ax) is ax
    assert_array_equal(ax.lines[0].get_ydata(), embedder.singular_values_)


def test_the_heat_map_is_the_pmi_by_hand(ax):
    assert (
        plot.pmi_heatmap(uncut(["the cat the dog"], window=1), ["cat", "the"], ax=ax)
        is ax
    )
    expected = [[np.nan, math.log(2)], [math.log(2), np.nan]]
    assert_allclose(ax.images[0].get_array().filled(np.nan), expected, rtol=1e-6)


def test_words_are_drawn_as_typed(ax):
    words = ["$x$", r"$\nonsense{$", "_private"]
    plot.word_map(WordVectors(words, np.eye(3)), words[0], ax=ax)
    plot.pmi_heatmap(uncut([words]), words, ax=ax.figure.add_subplot())
    ax.figure.savefig(io.BytesIO(), format="png")  # raises if it is parsed
    assert {label.get_text() for label in ax.texts} == set(words)


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[plot\]"'):
        plot.word_map(WordVectors(["a"], [[1]]), "a")


def test_an_extra_that_is_there_but_broken_gives_its_reason(tmp_path, monkeypatch):
    (tmp_path / "outdated.py").write_text("from sklearn import Gone", "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ImportError, match=r"cannot import name 'Gone'.*pip install"):
        import_extra("outdated", "plot")


def blobs(n, n_groups):
    groups = np.arange(n) % n_groups
    noise = np.random.default_rng(0).normal(0, 0.1, (n, 30))
    return np.eye(30)[groups] + noise, groups


def test_each_document_lies_among_its_group_under_its_name(ax, monkeypatch):
    monkeypatch.setattr("sklearn_pmi.inspection._layout._LANDMARKS", 300)
    rows, groups = blobs(3000, 25)
    names = {
        g: [(f"{word}{g}", 1.0) for word in ("a", "b", "c", "d")] for g in range(24)
    }
    assert plot.document_map(rows, groups, names=names, ax=ax) is ax
    points, colours = (
        ax.collections[0].get_offsets(),
        ax.collections[0].get_facecolors(),
    )
    assert len(np.unique(points, axis=0)) == 3000
    assert len(np.unique(colours, axis=0)) == 25
    assert_array_equal(colours[:25], colours[25:50])
    reader = KNeighborsClassifier().fit(points[::2], groups[::2])
    assert reader.score(points[1::2], groups[1::2]) > 0.98
    assert reader.predict([label.xy for label in ax.texts]).tolist() == list(range(25))
    titles = [label.get_text() for label in ax.texts]
    assert (titles[0], titles[-1]) == ("a0, b0, c0", "24")
    ax.figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in ax.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


@pytest.mark.parametrize(
    "rows",
    [
        [[1.0]],
        [[1.0], [-1.0], [0.0]],
        np.zeros((20, 3)),
        np.eye(12),
        sparse.eye_array(12, 300),
        sparse.eye_array(3),
    ],
)
def test_few_equal_or_sparse_rows_are_drawn(rows, ax):
    points = plot.document_map(rows, ax=ax).collections[0].get_offsets()
    assert points.shape == (np.shape(rows)[0], 2)
    assert np.isfinite(points.data).all()
    assert not ax.texts


def test_the_names_of_groups_are_drawn_as_typed_and_noise_is_grey(ax):
    names = [[], r"$\nonsense{$", ["_a", "b\n"]]
    plot.document_map(np.eye(4), [7, 7, 3, -1], names=names, ax=ax)
    ax.figure.savefig(io.BytesIO(), format="png")
    assert [label.get_text() for label in ax.texts] == ["-1", names[1], r"_a, b\n"]
    assert ax.collections[0].get_facecolors()[3, :3].tolist() == [0.75] * 3


@pytest.mark.parametrize(
    ("groups", "names", "message"),
    [
        (range(300), None, "300 groups"),
        (range(3), None, "3 entries for 300"),
        (None, {0: "a"}, "give the group"),
        ([0, 1] * 150, {"0": "a"}, "keys such as '0'"),
        ([0, 1] * 150, ["a"], "each of the 2 groups"),
    ],
)
def test_groups_and_names_that_do_not_fit_are_refused(groups, names, message, ax):
    with pytest.raises(ValueError, match=message):
        plot.document_map(np.ones((300, 2)), groups, names=names, ax=ax)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("scale", "constant"), [(np.float32(1e-30), 0), (1e-200, 0), (1e200, 0), (1e-30, 1)]
)
def test_a_map_does_not_depend_on_the_size_of_the_rows(ax, scale, constant, container):
    groups, rng = np.arange(20) % 2, np.random.default_rng(0)
    rows = (np.eye(2)[groups] + rng.random((20, 2)) / 10).astype(np.float32)
    rows = np.c_[rows * np.full(1, scale), np.full(20, constant, np.float32)]
    points = plot.document_map(container(rows), ax=ax).collections[0].get_offsets()
    assert np.isfinite(points).all()
    if not constant:
        assert KNeighborsClassifier().fit(points, groups).score(points, groups) == 1
