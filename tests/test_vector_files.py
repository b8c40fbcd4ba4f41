import contextlib
import gc
import gzip
import pickle
import struct
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from sklearn_pmi import WordVectors

CLEAN = b"2 2\ncat 1 2\ndog 3 -4.5\n"
VECTORS = WordVectors(["cat", "dog"], [[1, 2], [3, -4.5]])
BINARY = (
    b"2 2\ncat "
    + struct.pack("<2f", 1, 2)
    + b"\ndog "
    + struct.pack("<2f", 3, -4.5)
    + b"\n"
)
FORMATS = ["npz", "word2vec", "word2vec-binary", "glove"]


def assert_same(a, b):
    assert a.words == b.words
    assert_array_equal(a.vectors, b.vectors)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("vectors")


@pytest.fixture
def load(tmp_path):
    def load(content, name="v.txt", **options):
        (tmp_path / name).write_bytes(content)
        return WordVectors.load(tmp_path / name, **options)

    return load


@pytest.mark.parametrize("format", FORMATS)
@given(
    words=st.lists(
        st.text(st.characters(exclude_categories=()), max_size=4)
        | st.text("12.-\t\f", max_size=2),
        min_size=1,
        max_size=4,
        unique=True,
    ),
    width=st.integers(1, 3),
    data=st.data(),
)
def test_every_format_round_trips_or_refuses_to_write(
    folder, format, words, width, data
):
    numbers = st.floats(width=32, allow_nan=False, allow_infinity=False) | st.integers(
        0, 3
    )
    vectors = WordVectors(
        words, data.draw(arrays(np.float32, (len(words), width), elements=numbers))
    )
    try:
        vectors.save(folder / "file", format)
    except ValueError:
        assert format != "npz"
        assert not all(
            word.isprintable() and word and " " not in word for word in words
        )
    else:
        assert_same(WordVectors.load(folder / "file", format), vectors)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("key", ["\t", "\f", "\v1"])
@pytest.mark.parametrize("width", [1, 2])
def test_blank_characters_at_the_start_of_a_file_are_a_key(folder, format, key, width):
    vectors = WordVectors([key, "\t\t"], np.ones((2, width)))
    vectors.save(folder / "file", format)
    assert_same(WordVectors.load(folder / "file", format), vectors)


@pytest.mark.parametrize("value", [b"1\n\x08[", b"1\n\n["])
def test_binary_values_that_begin_like_text_are_read(load, value):
    assert load(b"1 1\ncat " + value + b"\n", "v.bin").vectors.tobytes() == value


def test_text_rows_of_the_length_of_binary_ones_are_not_misread(load):
    with pytest.raises(ValueError, match="this is text"):
        load(b"2 2\ncat 0.1 0.25\ndog 0.3 0.75\n", "v.bin")


@pytest.mark.parametrize("format", FORMATS)
@given(start=st.integers(0, 2000), size=st.integers(0, 9), noise=st.binary(max_size=9))
def test_a_damaged_file_is_read_or_gets_a_value_error(
    folder, format, start, size, noise
):
    VECTORS.save(path := folder / "damaged", format)
    content = path.read_bytes()
    start %= len(content)
    path.write_bytes(content[:start] + noise + content[start + size :])
    with contextlib.suppress(ValueError), warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        assert np.isfinite(WordVectors.load(path, format).vectors).all()


@pytest.mark.parametrize(
    "name", ["v.npz", "V.TXT", "v.vec.gz", "v.bin", "v.bin.bz2", "v.txt.xz"]
)
def test_the_suffix_picks_the_format_and_limit_reads_the_first(tmp_path, name):
    VECTORS.save(tmp_path / name)
    assert_same(WordVectors.load(tmp_path / name, limit=5), VECTORS)
    assert_same(
        WordVectors.load(str(tmp_path / name), limit=1), WordVectors(["cat"], [[1, 2]])
    )


def test_the_bytes_are_those_of_each_format(tmp_path):
    for name in ("v.txt", "v.bin", "v.tsv", "v.txt.gz"):
        VECTORS.save(tmp_path / name)
    assert (tmp_path / "v.txt").read_bytes() == CLEAN
    assert gzip.decompress((tmp_path / "v.txt.gz").read_bytes()) == CLEAN
    assert (tmp_path / "v.bin").read_bytes() == BINARY
    assert (tmp_path / "v.tsv").read_bytes() == b"1\t2\n3\t-4.5\n"
    assert (tmp_path / "v_metadata.tsv").read_bytes() == b"cat\ndog\n"


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.replace(b"\n", b"\r\n"),
        CLEAN.replace(b"\n", b"\r"),
        CLEAN.replace(b"\n", b" \n"),
        CLEAN.replace(b"\n", b"\n\n"),
        CLEAN.replace(b" ", b"  "),
        CLEAN.rstrip(),
        CLEAN[4:],
        b"\xef\xbb\xbf" + CLEAN[4:],
    ],
)
def test_an_ordinary_text_file_reads_as_the_clean_one(load, content):
    assert_same(load(content), VECTORS)


def test_a_binary_file_needs_no_line_feeds(load):
    assert_same(load(BINARY.replace(b"\ndog", b"dog")[:-1], "v.bin"), VECTORS)


def test_odd_keys_are_read_whole(load):
    content = "2 2\na\xa0b 1 2\n. . . 3 4\n<unk> 0 0\n".encode()
    assert load(content).words == ["a\xa0b", ". . .", "<unk>"]
    assert load(b"caf\xe9 1 2\n", encoding="latin-1").words == ["café"]


def test_the_first_of_a_repeated_key_is_kept(load):
    with pytest.warns(UserWarning, match="'cat'"):
        assert_same(load(b"cat 1 2\ndog 3 -4.5\ncat 9 9\n"), VECTORS)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (b"2 2\ncat 1 2\ndog 3\n", "v.txt", "v.txt, line 3"),
        (b"2 2\ncat 1\ndog 3 4\n", "v.txt", "v.txt, line 2"),
        (b"cat 1 2\ndog 3 4 5\n", "v.txt", "v.txt, line 2"),
        (b"cat 1 2\ndog 3 nan\n", "v.txt", "line 2: a value is nan"),
        (b"cat 1 2\ndog 3 1e99\n", "v.txt", "line 2: a value is nan or infinite"),
        (b"3 2\ncat 1 2\ndog 3 4\n", "v.txt", "line 3: .* promises 3"),
        (b"1 2\ncat 1 2\ndog 3 4\n", "v.txt", "line 3: .* promises 1"),
        (b"1000000000000 2\ncat 1 2\n", "v.txt", "promises 1,000,000,000,000"),
        (b"1000000000000" + BINARY[1:], "v.bin", "promises 1,000,000,000,000"),
        (b"2 1000000000000" + BINARY[3:], "v.bin", "cut short"),
        (BINARY[:-3], "v.bin", "row 2: the data ends"),
        (BINARY, "v.txt", "format='word2vec-binary'"),
        (CLEAN, "v.bin", "format='word2vec'"),
        (b"caf\xe9 1 2\n", "v.txt", "Set encoding"),
        (b"", "v.txt", "empty"),
        (CLEAN, "v.txt.gz", "cannot be decompressed"),
        (CLEAN, "v.npz", "another format"),
        (CLEAN, "v.model", "set format"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(load, content, name, message):
    with pytest.raises(ValueError, match=message):
        load(content, name)


@pytest.mark.parametrize("key", ["new york", "two\nlines", "", "\ud800"])
@pytest.mark.parametrize("name", ["v.txt", "v.bin"])
def test_a_key_that_could_not_be_read_back_is_not_written(tmp_path, key, name):
    with pytest.raises(ValueError, match="cannot be written") as caught:
        WordVectors(["cat", key], np.eye(2)).save(tmp_path / name)
    assert repr(key) in str(caught.value)
    assert not list(tmp_path.iterdir())


# After a failed write, Python 3.14's gzip complains when its own buffer is collected.
@pytest.mark.filterwarnings("ignore:Exception ignored while finalizing.*BufferedWriter")
@pytest.mark.parametrize("name", ["v.npz", "v.txt", "v.bin.gz", "v.tsv"])
def test_a_full_disk_leaves_the_earlier_file_whole(tmp_path, name):
    resource = pytest.importorskip("resource")
    VECTORS.save(tmp_path / name)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    large = WordVectors(range(999), np.random.default_rng(0).random((999, 50)))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            large.save(tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        gc.collect()
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["v.bin", "v.txt"])
def test_a_pickle_is_named_and_not_opened(tmp_path, name):
    (tmp_path / name).write_bytes(pickle.dumps({"cat": [1.0]}))
    with pytest.raises(ValueError, match=r"pickle.*save_word2vec_format"):
        WordVectors.load(tmp_path / name)


@pytest.mark.parametrize("key", ["", " ", "c\r", "\rc", "a\rb"])
def test_odd_keys_that_gensim_writes_are_read(tmp_path, key):
    (path := tmp_path / "v.txt").write_bytes(f"2 2\n{key} 1 2\nb 3 4\n".encode())
    found = WordVectors.load(path)
    assert (found.words, found.vectors.tolist()) == ([key, "b"], [[1, 2], [3, 4]])


def test_a_key_cut_within_a_character_loads_as_the_error_says(tmp_path):
    (path := tmp_path / "v.txt").write_bytes("é 1\n".encode() + b"a\xc3 2\n")
    with pytest.raises(ValueError, match="errors='replace'"):
        WordVectors.load(path)
    assert WordVectors.load(path, errors="replace").words == ["é", "a\ufffd"]


def test_no_label_of_the_projector_looks_blank(tmp_path):
    WordVectors(["\xa0", "\u3000", "a\x1b", "b"], np.eye(4)).save(tmp_path / "v.tsv")
    labels = (tmp_path / "v_metadata.tsv").read_text("utf-8").split()
    assert labels == [r"\xa0", r"\u3000", r"a\x1b", "b"]


@pytest.mark.parametrize("start", [b"", CLEAN])
def test_a_line_past_the_limit_is_refused(load, monkeypatch, start):
    monkeypatch.setattr("sklearn_pmi._io.lines.MAX_DOCUMENT_SIZE", 500)
    with pytest.raises(ValueError, match="at most 500 characters"):
        load(start + b"a" * 999)
