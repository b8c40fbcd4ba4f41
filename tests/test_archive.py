"""Our own files, and what earlier releases stored."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from checks import assert_same_counts, out_of_memory, uncut
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sklearn_pmi import CorpusCounts, PMISVDEmbedder, TargetPMIVectorizer, WordVectors

STORED = Path(__file__).parent / "stored"


def rewrite(path, header=(), **arrays):
    with np.load(path) as archive:
        fields = dict(archive)
    text = json.dumps(json.loads(fields["header"].tobytes()) | dict(header))
    np.savez(
        path, **fields | arrays | {"header": np.frombuffer(text.encode(), np.uint8)}
    )


def test_vectors_of_version_1_open():
    vectors = WordVectors.load(STORED / "vectors_1.npz")
    assert vectors.words == ["government", "naïve", "new york"]
    assert_array_equal(vectors.vectors, [[1, 0], [0, 2], [3, -4.5]])
    assert_array_equal(vectors.counts, [9, 5, 1])
    assert_allclose(vectors.infer("goverment"), [1, 0])


def test_counts_of_version_1_open_and_add_to_new_ones():
    counts = CorpusCounts.load(STORED / "counts_1.npz")
    assert_array_equal(
        counts.cooccurrence.toarray(), [[1, 2, 1], [2, 0, 0.5], [1, 0.5, 0]]
    )
    new = ["the cat the dog", "the dog"]
    total = counts + uncut(new, window=2)
    assert_same_counts(total, uncut([new[0], *new], window=2))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_estimators_pickled_by_release_1_give_what_they_gave():
    stored = pickle.loads((STORED / "estimators_1.pickle").read_bytes())
    for steps, expected in stored["chains"]:
        X = stored["texts"]
        for step in steps:
            X = step.transform(X)
        assert_allclose(X, expected, atol=1e-5)
    batches = stored["batches"].partial_fit(stored["texts"])
    assert_same_counts(batches.counts_, uncut(stored["texts"] * 2))


def test_a_saved_model_infers_and_lists_the_same(model, texts, tmp_path):
    vectors = model.fit(texts)[-1].word_vectors_
    vectors.save(tmp_path / "v.npz")
    loaded = WordVectors.load(tmp_path / "v.npz")
    assert_array_equal(loaded.infer("t0w111"), vectors.infer("t0w111"))
    assert loaded.most_similar("t0w0") == vectors.most_similar("t0w0")


def test_a_newer_file_or_another_kind_says_so(tmp_path):
    uncut(["a b"]).save(path := tmp_path / "c.npz")
    with pytest.raises(ValueError, match=r"open it with CorpusCounts\.load"):
        WordVectors.load(path)
    rewrite(path, {"version": 2})
    with pytest.raises(ValueError, match=r"version 2.*Upgrade"):
        CorpusCounts.load(path)


def test_a_pickle_in_an_archive_is_never_run(tmp_path):
    WordVectors(["a"], [[1]]).save(path := tmp_path / "v.npz")
    rewrite(path, vectors=np.array([[1]], object))
    with pytest.raises(ValueError, match="allow_pickle"):
        WordVectors.load(path)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(data=st.data(), value=st.sampled_from([-1, 0, 1, 2, 3, 200, 60_000, 2**40]))
def test_altered_counts_are_refused_or_safe_to_use(tmp_path_factory, data, value):
    path = tmp_path_factory.getbasetemp() / "altered.npz"
    uncut(["a b c", "b c"]).save(path)
    with np.load(path) as archive:
        name = data.draw(st.sampled_from(sorted(set(archive) - {"header"})))
        array = archive[name]
    array[data.draw(st.integers(0, len(array) - 1))] = np.array(value).astype(
        array.dtype
    )
    rewrite(path, **{name: array[: data.draw(st.sampled_from([None, None, -1]))]})
    try:
        counts = CorpusCounts.load(path)
    except ValueError:
        return
    assert np.isfinite(PMISVDEmbedder(2).fit(counts + counts).components_).all()


def test_no_flipped_bit_gives_other_numbers(tmp_path):
    vectors = WordVectors(list("abc"), np.arange(6000).reshape(3, -1), counts=[3, 2, 1])
    vectors.save(path := tmp_path / "v.npz")
    sound = path.read_bytes()
    start = sound.index(b"vectors.npy")
    for place in [
        *range(start - 30, start + 130),
        *range(len(sound) - 200, len(sound)),
    ]:
        damaged = bytearray(sound)
        damaged[place] ^= 1 << place % 8
        path.write_bytes(damaged)
        try:
            assert_array_equal(WordVectors.load(path).vectors, vectors.vectors)
        except ValueError as error:
            assert "damaged" in str(error)  # noqa: PT017


def test_a_lack_of_memory_is_not_called_damage(tmp_path, monkeypatch):
    WordVectors(["a"], [[1]]).save(path := tmp_path / "v.npz")
    monkeypatch.setattr(np, "load", out_of_memory)
    with pytest.raises(MemoryError):
        WordVectors.load(path)


@pytest.mark.parametrize(
    "name",
    [
        *["table.keys", "table.counts", "table.rows.codes", "table.rows.scales"],
        *["held_out.keys", "held_out.scores"],
        *["scores.keys", "scores.rows", "scores.squares", "scores.bias"],
    ],
)
def test_a_model_whose_arrays_do_not_fit_each_other_is_refused(name, tmp_path):
    TargetPMIVectorizer(2).fit(["a b", "a d"], [0, 1]).save(path := tmp_path / "m.npz")
    with np.load(path) as archive:
        array = archive[name]
    rewrite(path, **{name: array[1:]})
    with pytest.raises(ValueError, match="damaged"):
        TargetPMIVectorizer.load(path)


def test_an_array_that_overstates_its_shape_is_refused_before_it_is_allocated(tmp_path):
    WordVectors(["a"], [[1]]).save(path := tmp_path / "v.npz")
    with np.load(path) as archive:
        np.savez(path, header=archive["header"].copy())
    with (
        zipfile.ZipFile(path, "a") as archive,
        archive.open("vectors.npy", "w") as file,
    ):
        header = {"descr": "<f4", "fortran_order": False, "shape": (2**30, 2**8)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(ValueError, match="damaged"):
        WordVectors.load(path)
