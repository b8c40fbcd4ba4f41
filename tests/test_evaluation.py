import math

import numpy as np
import pytest
import reference

from sklearn_pmi import WordVectors
from sklearn_pmi.evaluation import score_analogies, score_similarity

ANGLES = np.radians([0, 20, 50, 90])
ARC = WordVectors(
    ["a", "b", "C", "d"], np.column_stack([np.cos(ANGLES), np.sin(ANGLES)])
)
PAIRS = "a\tb\t9.5\nA\tc\t2\na\td\t4\na\tunknown\t1\n"


@pytest.mark.parametrize(
    "content",
    [
        PAIRS,
        "\ufeff" + PAIRS.replace("\n", "\r\n\r\n"),
        "# A comment\nRatings of 2002\nword1\tword2\tscore\n" + PAIRS,
        PAIRS.replace("\t", " "),
        "7,a,b,noun,9.5,0\n8,A,c,verb,2,0\n9,a,d,verb,4,0\n1,a,x,verb,1,0\n",
        "word1 pos word2 pos score\na n b n 9.5\nA n c v 2\na n d n 4\na n x n 1\n",
        "9.5,a,b\n2,A,c\n4,a,d\n1,a,unknown\n",
        PAIRS.replace("\t", ","),
        "Mean,Stdev,Term1,Term2\n9.5,1,a,b\n2,3,A,c\n4,2,a,d\n1,1,a,x\n",
        "w1,w2,SD(score),score\na,b,1,9.5\nA,c,3,2\na,d,2,4\na,x,1,1\n",
        ",POS,word1,word2,gold\n0,N,a,b,9.5\n1,N,A,c,2\n2,V,a,d,4\n3,V,a,x,1\n",
        "Word 1,Word 2,Human (mean),1\na,b,9.5,1\nA,c,2,3\na,d,4,2\na,x,1,1\n",
        PAIRS.replace("\t", ";").replace(".", ","),
    ],
)
def test_similarity_by_hand_in_any_ordinary_file(tmp_path, content):
    (tmp_path / "pairs").write_bytes(content.encode())
    score = score_similarity(ARC, tmp_path / "pairs")
    assert score.spearman == pytest.approx(0.5)
    assert score.pearson == pytest.approx(
        np.corrcoef(np.cos(ANGLES[1:]), [9.5, 2, 4])[0, 1]
    )
    assert (score.n_scored, score.n_total, score.coverage) == (3, 4, 0.75)
    assert math.isnan(score_similarity(ARC, tmp_path / "pairs", max_words=1).spearman)


def test_accents_match_however_they_are_composed(tmp_path):
    (tmp_path / "pairs").write_text("cafe\u0301 A 1\n", "utf-8")
    vectors = WordVectors(["Caf\xe9", "a"], np.eye(2))
    assert score_similarity(vectors, tmp_path / "pairs").coverage == 1


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_analogies_equal_naive_code(tmp_path, method):
    rng = np.random.default_rng(0)
    table = rng.standard_normal((50, 4))
    cosines = reference.unit(table[:40]) @ reference.unit(table[:40]).T
    right, wrong = [], []
    for a, b, c in (rng.choice(40, 3, replace=False) for _ in range(60)):
        x, y, z = (1 + cosines[[a, b, c]]) / 2
        scores = y - x + z if method == "3cosadd" else y * z / (x + 1e-6)
        best, second = [i for i in np.argsort(-scores) if i not in (a, b, c)][:2]
        right.append(f"W{a} w{b} w{c} w{best}")
        wrong.append(f"w{a} w{b} w{c} w{second}")
    lines = [": right", *right, ": wrong", *wrong, ": skipped", "w1 w2 w3 w45"]
    (tmp_path / "questions").write_text("\n".join(lines))
    vectors = WordVectors([f"w{i}" for i in range(50)], table)
    score = score_analogies(
        vectors, tmp_path / "questions", method=method, max_words=40
    )
    assert (score.accuracy, score.coverage) == (0.5, 120 / 121)
    assert {name: (s.n_correct, s.n_scored) for name, s in score.sections.items()} == {
        "right": (60, 60),
        "wrong": (0, 60),
        "skipped": (0, 0),
    }


@pytest.mark.parametrize(
    ("score", "content", "message"),
    [
        (score_similarity, PAIRS + "a b\n", "line 5"),
        (score_similarity, PAIRS + "Total\t\t16.5\n", "line 5"),
        (score_similarity, "a\tb\tNaN\n" + PAIRS, "line 1"),
        (score_similarity, "a\tb\t\n" + PAIRS, "line 1"),
        (score_similarity, "Word 1\tWord 2\tScore\na\tb\tn/a\n" + PAIRS, "line 2"),
        (score_similarity, "a n b n 9\nb n c v 2\nc v d n 4\n", "word1 and word2"),
        (score_similarity, "n a b 9\nn b c 2\nv c d 4\n", "word1 and word2"),
        (score_similarity, ": section\na b c d\n", "right file"),
        (score_analogies, ": section\na b c\n", "line 2"),
        (score_analogies, PAIRS, "right file"),
    ],
)
def test_a_bad_file_is_named(tmp_path, score, content, message):
    (tmp_path / "file").write_text(content)
    with pytest.raises(ValueError, match=message):
        score(ARC, tmp_path / "file")


def test_an_empty_rating_does_not_take_the_next_column(tmp_path):
    (path := tmp_path / "r.csv").write_text("a,b,1,0.5\na,c,,0.7\nb,c,3,0.1\n")
    with pytest.raises(ValueError, match="line 2"):
        score_similarity(WordVectors(["a", "b", "c"], np.eye(3)), path)


@pytest.mark.parametrize(("header", "column"), [("x,y,one,two\n", "Y"), ("", 2)])
def test_of_several_likely_ratings_one_must_be_named(tmp_path, header, column):
    (path := tmp_path / "r.csv").write_text(header + "1,9,a,b\n2,5,a,c\n3,1,a,d\n")
    with pytest.raises(ValueError, match="--rating-column"):
        score_similarity(ARC, path)
    assert score_similarity(ARC, path, column=column).spearman == pytest.approx(1)
