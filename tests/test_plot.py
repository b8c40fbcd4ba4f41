import io
import math
import sys
from itertools import combinations

import numpy as np
import pytest
from checks import uncut
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_pmi import WordVectors, plot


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
