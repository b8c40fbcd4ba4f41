import pickle

import numpy as np
import pytest
import reference
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_pmi import WordVectors

WORDS = [f"w{i}" for i in range(300)]
TABLE = np.random.default_rng(0).standard_normal((300, 6)).astype(np.float32)
VECTORS = WordVectors(WORDS, TABLE)


def test_it_reads_as_a_mapping():
    assert (len(VECTORS), list(VECTORS)) == (300, WORDS)
    assert ["w3" in VECTORS, "W3" in VECTORS, None in VECTORS] == [True, False, False]
    assert_array_equal(VECTORS["w3"], TABLE[3])
    assert_array_equal(VECTORS[["w3", "w1"]], TABLE[[3, 1]])


def test_queries_equal_naive_code():
    unit = reference.unit(TABLE)
    cosines = unit @ reference.unit(unit[1] - unit[0] + unit[2])
    best = [i for i in np.argsort(-cosines) if i > 2][:5]
    expected = [(WORDS[i], pytest.approx(cosines[i], abs=1e-6)) for i in best]
    assert VECTORS.most_similar(["w1", "w2"], "w0", topn=5) == expected
    assert VECTORS.analogy("w0", "w1", "w2", topn=5) == expected
    assert VECTORS.similarity("w1", TABLE[2]) == pytest.approx(unit[1] @ unit[2])
    for vector in (TABLE[7], TABLE[7].tolist(), [TABLE[7]], TABLE[7:8]):
        assert VECTORS.most_similar(vector)[0] == ("w7", pytest.approx(1))
    assert len(VECTORS.most_similar("w0", topn=1000)) == 299


def test_item_ids_can_be_asked_for_as_numbers():
    items = WordVectors([7, 3, 9, 4], [[1, 0, 0], [0, 1, 0], [1, 1, 0], [1, 0, 0.1]])
    assert 7 in items
    assert items.most_similar(7)[0][0] == "4"
    assert items.most_similar([7, np.int64(3)])[0][0] == "9"


def test_a_zero_vector_has_similarity_zero():
    vectors = WordVectors(["zero", "one"], [[0, 0], [1, 0]])
    assert vectors.similarity("zero", "one") == vectors.similarity("zero", "zero") == 0
    assert vectors.most_similar("zero") == []  # every word is equally near


def test_rare_words_are_left_out_of_neighbours_unless_asked_for():
    vectors = WordVectors(WORDS, TABLE, counts=[9] * 150 + [1] * 150)
    assert set(dict(vectors.most_similar("w299", topn=50))) < set(WORDS[:150])
    assert vectors.most_similar("w0", min_count=1) == VECTORS.most_similar("w0")
    assert len(vectors.most_similar("w0", topn=200)) == 200


def test_an_unknown_word_suggests_close_spellings():
    vectors = WordVectors(["government", "cat"], np.eye(2))
    with pytest.raises(KeyError, match="Did you mean 'government'") as caught:
        vectors.most_similar("Goverment")
    assert "government" in str(pickle.loads(pickle.dumps(caught.value)))


@pytest.mark.parametrize(
    ("unseen", "kin"),
    [
        ("goverment", "government"),
        ("Governments", "government"),
        ("recieve", "receive"),
        ("teh", "the"),
        ("reciting", "recite"),
        ("walked", "walking"),
    ],
)
def test_infer_puts_a_word_beside_its_kin(unseen, kin):
    words = ["the", "government", "movement", "receive", "recite", "walking", "tea"]
    vectors = WordVectors(words, 2 * np.eye(7))
    assert vectors.most_similar(vectors.infer(unseen))[0][0] == kin
    assert_allclose(np.linalg.norm(vectors.infer(unseen)), 2, rtol=1e-5)


def test_infer_gives_a_known_word_its_own_and_a_strange_one_zero():
    assert_array_equal(VECTORS.infer("w3"), TABLE[3])
    assert not VECTORS.infer("жук").any()
    assert not VECTORS.infer("").any()


@pytest.mark.parametrize(
    ("words", "table", "message"),
    [
        (["a", "b"], [[1]], "a row for each"),
        (["a", "a"], [[1], [2]], "'a' twice"),
        (["a"], [[np.nan]], "NaN"),
        ("ab", [[1], [2]], "one string"),
    ],
)
def test_unsound_vectors_are_refused(words, table, message):
    with pytest.raises((ValueError, TypeError), match=message):
        WordVectors(words, table)


def test_words_is_a_list_that_cannot_change():
    words = WordVectors(["b", "a"], np.eye(2)).words
    assert (words, words + ["c"], words[::-1]) == (["b", "a"], list("bac"), ["a", "b"])  # noqa: RUF005
    for change in (words.sort, words.pop, lambda: words.__setitem__(0, "c")):
        with pytest.raises(TypeError, match="cannot be changed"):
            change()


def test_the_rule_for_integers_is_in_the_error():
    with pytest.raises(KeyError, match="a vector as floats"):
        WordVectors([1, 2], np.eye(2)).most_similar(np.array([1, 2, 3]))
