import pickle
from itertools import combinations, product

import numpy as np
import pytest
from reference import topic_corpus
from sklearn.feature_extraction.text import CountVectorizer

from sklearn_pmi import PMIVectorizer
from sklearn_pmi._runtime.threads import Workers
from sklearn_pmi.inspection import changed_terms
from sklearn_pmi.inspection._shuffling import discoveries, squared_gaps


def corpus(seed, n_documents=600):
    return topic_corpus(seed, n_documents, purity=0.9)[0]


def swap(texts, first, second):
    other = {first: second, second: first}
    return [" ".join(other.get(word, word) for word in text.split()) for text in texts]


def test_two_swapped_words_lead_with_their_neighbours(capsys):
    before, after = corpus(0), swap(corpus(1), "t0w0", "t1w0")
    found = changed_terms(before, after, n_jobs=1)
    assert {term for term, *_ in found[:2]} == {"t0w0", "t1w0"}
    assert len(found) <= 3
    assert found[0].change >= found[1].change > 0.5
    entry = next(entry for entry in found if entry.term == "t0w0")
    assert {word[:2] for word in entry.before} == {"t0"}
    assert {word[:2] for word in entry.after} == {"t1"}
    assert not capsys.readouterr().err
    assert changed_terms(iter(before), after, n_jobs=2, verbose=True) == found
    assert "Shuffling" in capsys.readouterr().err
    assert b"._" not in pickle.dumps(found)


@pytest.mark.parametrize("sizes", [(600, 600), (200, 2000)])
def test_corpora_from_one_source_have_no_changes(sizes):
    assert changed_terms(corpus(2, sizes[0]), corpus(3, sizes[1])) == []


@pytest.mark.parametrize(("topic", "has_changed"), [(0, False), (1, True)])
def test_becoming_common_is_no_change_but_new_company_is(topic, has_changed):
    before, after = corpus(0), corpus(1, 2000)
    before[:60:4] = [f"{text} newcomer" for text in before[:60:4]]
    after[topic::4] = [f"{text} newcomer" for text in after[topic::4]]
    terms = [entry.term for entry in changed_terms(before, after)]
    assert ("newcomer" in terms) == has_changed


def test_copies_of_one_text_are_no_change():
    after = corpus(1) + ["t0w0 t3w1 t3w2 t3w3"] * 200
    assert changed_terms(corpus(0), after) == changed_terms(after, after) == []


def test_neighbours_come_from_the_same_document_alone():
    order = [f"{word} w{i} {word}" for i in range(30) for word in ("ant", "bee", "cow")]
    assert changed_terms(order, sorted(order)) == []


def test_the_text_settings_of_a_vectorizer_apply():
    before, after = corpus(0), swap(corpus(1), "t0w0", "t1w0")
    found = changed_terms(before, after, vectorizer=PMIVectorizer(stop_words=["t0w0"]))
    assert found[0].term == "t1w0"
    assert "t0w0" not in [entry.term for entry in found]
    with pytest.raises(TypeError, match="got CountVectorizer"):
        changed_terms(before, after, vectorizer=CountVectorizer())


def test_corpora_that_cannot_be_compared_are_refused():
    with pytest.raises(ValueError, match=r"the most is 0.*key_terms"):
        changed_terms(corpus(0), [f"other words {i}" for i in range(50)])
    with pytest.raises(ValueError, match=r"the most is 1.*paragraphs"):
        changed_terms(corpus(0), [" ".join(corpus(1))])
    with pytest.raises(ValueError, match="after has no text"):
        changed_terms(corpus(0), ["", None])
    with pytest.raises(ValueError, match="one string"):
        changed_terms("a text", "another")


def test_the_gap_is_that_of_all_products_of_different_rows():
    rows = np.random.default_rng(0).normal(1, size=(9, 3))
    is_first = np.array([1, 0, 0, 1, 0, 1, 0, 0, 0])
    sides = rows[is_first == 1], rows[is_first == 0]
    within = sum(np.mean([a @ b for a, b in combinations(x, 2)]) for x in sides)
    between = np.mean([a @ b for a, b in product(*sides)])
    assert squared_gaps(rows, is_first[None]) == pytest.approx(within - 2 * between)


@pytest.mark.parametrize("n_true", [1, 100])
def test_true_differences_are_found_and_few_false_ones(n_true):
    def sample(test):
        rows = np.random.default_rng(test).standard_t(3, (40, 4)).astype(np.float32)
        rows[:15] += 3 * (test < n_true)
        return rows, 15

    found = discoveries(sample, 500, 0.05, 0, Workers(1))
    assert set(range(n_true)) <= set(found)
    assert len(found) <= 1.1 * n_true
