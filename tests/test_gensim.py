"""Files and scores agree with gensim's, on the test files in its package."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sklearn_pmi import WordVectors
from sklearn_pmi.evaluation import score_analogies, score_similarity

KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors
datapath = pytest.importorskip("gensim.test.utils").datapath
pytestmark = pytest.mark.filterwarnings(
    "ignore::pytest.PytestUnraisableExceptionWarning"
)


def assert_same(ours, theirs):
    assert ours.words == theirs.index_to_key
    assert_array_equal(ours.vectors, theirs.vectors)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("word2vec_pre_kv_c", {}),
        ("euclidean_vectors.bin", {"binary": True}),
        ("high_precision.kv.bin", {"binary": True}),
        ("test_glove.txt", {"no_header": True}),
        ("toy-model.vec", {}),
        ("crime-and-punishment.vec", {}),
        ("lee_fasttext.vec", {}),
        ("pang_lee_polarity_fasttext.vec", {"encoding": "latin-1"}),
    ],
)
def test_we_read_the_same(name, options):
    format = "word2vec-binary" if "binary" in options else "word2vec"
    ours = WordVectors.load(
        datapath(name), format, encoding=options.get("encoding", "utf-8")
    )
    assert_same(ours, KeyedVectors.load_word2vec_format(datapath(name), **options))


def test_a_wrong_header_is_refused():
    with pytest.raises(ValueError, match="header"):
        WordVectors.load(datapath("pretrained.vec"))


@pytest.mark.parametrize("name", ["v.txt", "v.bin", "v.txt.gz", "v.bin.bz2"])
def test_each_reads_what_the_other_writes(tmp_path, name):
    path, binary = str(tmp_path / name), ".bin" in name
    ours = WordVectors(
        ["naïve", "a\xa0b", "7"], np.random.default_rng(0).random((3, 5))
    )
    ours.save(path)
    assert_same(ours, theirs := KeyedVectors.load_word2vec_format(path, binary=binary))
    theirs.save_word2vec_format(path, binary=binary)
    assert_same(WordVectors.load(path), theirs)


def test_scores_equal_those_that_gensim_reports():
    vectors = WordVectors.load(datapath("lee_fasttext.vec"))
    score = score_similarity(vectors, datapath("wordsim353.tsv"))
    assert (score.spearman, score.pearson) == pytest.approx(
        (-0.058771, -0.119633), abs=1e-6
    )
    assert score.coverage == pytest.approx(1 - 0.8725, abs=1e-4)
    analogies = score_analogies(vectors, datapath("questions-words.txt"))
    assert (analogies.n_correct, analogies.n_scored) == (3, 98)
