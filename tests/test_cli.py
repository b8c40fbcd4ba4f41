import io
import json
import os
import signal
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline

from sklearn_pmi import (
    CooccurrenceVectorizer,
    PhraseJoiner,
    PMISVDEmbedder,
    PMIVectorizer,
    WordVectors,
)
from sklearn_pmi._cli import main
from sklearn_pmi._io.row_files import write_rows


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, texts):
    """Run a command in a folder that has a corpus and its vectors."""

    def run(line):
        try:
            status = main(line.split() if isinstance(line, str) else line)
        except SystemExit as exit:
            status = exit.code
        return (status, *capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    Path("corpus.txt").write_text("\n".join(texts))
    assert run("train corpus.txt -o v.npz --n-components 8")[::2] == (0, "")
    return run


def test_train_equals_the_library_with_the_same_parameters(run, texts, monkeypatch):
    rows = "".join(f"1;{text}\n" for text in texts)
    monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(f"id;Title\n{rows}".encode()))
    )
    _, out, _ = run(
        "train - --column title -o w.bin.gz --json --window none --min-count 12 "
        "--stop-words any1,any2 --n-components 5 --pmi positive"
    )
    vectorizer = CooccurrenceVectorizer(
        window=None, min_count=12, stop_words=["any1", "any2"]
    )
    expected = (
        PMISVDEmbedder(5, pmi="positive")
        .fit(vectorizer.fit(texts).counts_)
        .word_vectors_
    )
    assert_array_equal(WordVectors.load("w.bin.gz").vectors, expected.vectors)
    assert json.loads(out) == {
        "documents": 240,
        "words": len(expected),
        "components": 5,
        "output": "w.bin.gz",
    }


def test_queries_equal_the_library(run, texts):
    vectors = WordVectors.load("v.npz")
    for line, found in [
        (
            "similar v.npz T0W0 t1w1 --negative any1 -n 3",
            vectors.most_similar(["t0w0", "t1w1"], "any1", 3),
        ),
        ("similar v.npz t0w111 --infer", vectors.most_similar(vectors.infer("t0w111"))),
        ("analogy v.npz t0w0 t0w1 t1w0", vectors.analogy("t0w0", "t0w1", "t1w0")),
    ]:
        assert run(line)[1] == "".join(f"{word}\t{x:.3f}\n" for word, x in found)
        assert json.loads(run(line + " --json")[1]) == [
            {"word": w, "similarity": x} for w, x in found
        ]
    a, b, pmi = CooccurrenceVectorizer().fit(texts).counts_.top_pairs(1, 2)[0]
    assert (
        run("pairs corpus.txt -n 1 --min-pair-count 2")[1] == f"{a}\t{b}\t{pmi:.3f}\n"
    )


def test_queries_take_a_saved_model(run):
    run("embed corpus.txt -o r.npy --n-components 8 --save-model m.npz")
    found = PMIVectorizer.load("m.npz").term_vectors_.most_similar("t0w0")
    assert run("similar m.npz T0W0")[1] == "".join(f"{w}\t{x:.3f}\n" for w, x in found)
    first = PMIVectorizer.load("m.npz").term_vectors_.words[:2]
    assert run(f"similar m.npz {first[0]} --limit 2")[1].split()[::2] == first[1:]


def test_evaluate_reports_figures_and_coverage(run):
    Path("pairs.tsv").write_text("t0w0\tt0w0\t9\nt0w0\tt1w1\t1\nx\ty\t5\n")
    Path("questions.txt").write_text(": odd\nx y z w\n")
    line = "evaluate v.npz --similarity pairs.tsv --analogies questions.txt"
    assert "spearman 1.000\tpearson 1.000\tscored 2 of 3" in run(line)[1]
    assert (
        json.loads(run(line + " --json")[1])[1]["sections"]["odd"]["accuracy"] is None
    )


def test_plot_writes_a_picture(run):
    assert run("plot v.npz t0w0 t1w0 -o map.png")[0] == 0
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "required"),
        ("train - -o nowhere/w.npz", "no folder"),
        ("train - -o w.xyz", "Cannot tell the format"),
        ("train - -o w.npz --shift 0", "shift must be"),
        ("train - -o w.npz --window wide", "invalid int or none value"),
        ("train - -o w.npz --tokenizer mecab", "invalid cjk or none value"),
        ("pairs corpus.txt --separator=;", "without --column"),
        ("train corpus.txt -o corpus.txt", "an input too"),
        ("train corpus.txt -o w.npz --min-count 9999", "min_count=9999"),
        ("train corpus.txt -o w.npz --encoding nope", "unknown encoding"),
        ("train corpus.txt -o w.npz --stop-words liste.txt", "No such file"),
        ("pairs corpus.txt --phrase-threshold 0.3", "without --phrases"),
        ("pairs corpus.txt --separator ;", "without --column"),
        ("pairs corpus.txt --term t0w00", "error: 't0w00'"),
        ("embed corpus.txt -o r.npy --model m --n-components 256", "--n-components"),
        ("embed corpus.txt -o r.npy --model m --no-lowercase", "--no-lowercase"),
        ("embed corpus.txt -o r.npy --save-model ./r.npy", "two outputs"),
        ("similar v.npz t0w00", "Did you mean 't0w0'"),
        ("similar v.npz qqq --infer", "spelt like"),
        ("similar corpus.txt cat", "corpus.txt, line"),
        ("evaluate v.npz", "--similarity"),
        ("plot v.npz t0w0 -o map.doc", ".png"),
    ],
)
def test_a_mistake_is_one_line_before_any_work(run, line, message):
    status, out, err = run(line)
    assert (bool(status), out, err.count("\n")) == (True, "", 1)
    assert message in err


def test_the_demo_runs_as_a_module(tmp_path):
    out = subprocess.check_output(
        [sys.executable, "-m", "sklearn_pmi", "demo"], text=True, cwd=tmp_path
    )
    neighbours = next(line for line in out.splitlines() if line.startswith("  sparse"))
    assert any(word in neighbours for word in ("csr", "csc", "coo"))
    assert out.partition("accuracy ")[0].split()[-1] == "PMIClassifier"
    assert float(out.partition("accuracy ")[2].split()[0]) > 0.5


def test_the_projectors_second_file_never_replaces_the_corpus(run):
    Path("z_metadata.tsv").write_text("text\nthe cat\n")
    status, _, err = run("train z_metadata.tsv --column text -o z.tsv")
    assert (status, "is an input too" in err) == (1, True)
    assert Path("z_metadata.tsv").read_text() == "text\nthe cat\n"


@pytest.mark.filterwarnings("default:No pair")
def test_no_pairs_come_with_a_reason(run):
    status, out, err = run("pairs corpus.txt --min-pair-count 99999")
    assert (status, out, "lower --min-pair-count" in err) == (0, "", True)


def test_stop_words_come_from_a_file_and_only_english_is_built_in(run):
    Path("liste.txt").write_bytes(b"\xef\xbb\xbfany1\r\n\r\nAny2\r\n")
    run("train corpus.txt -o w.npz --stop-words liste.txt --n-components 4")
    assert set(WordVectors.load("v.npz")) - set(WordVectors.load("w.npz")) == {
        "any1",
        "any2",
    }
    for value in ("german", "de", "english,german", "the,stop.txt", "the a"):
        status, _, err = run(["pairs", "corpus.txt", "--stop-words", value])
        assert (status, "only built-in list is english" in err) == (1, True)
    for value in ("german,", "english,any1", "none"):
        assert run(f"pairs corpus.txt --stop-words {value}")[::2] == (0, "")


def test_phrases_and_baskets_equal_the_library(run, texts):
    flags = "--phrases --phrase-min-count 2 --phrase-threshold 0.2 --n-components 4"
    run(f"train corpus.txt -o w.npz {flags}")
    joiner = PhraseJoiner(min_count=2, threshold=0.2)
    model = make_pipeline(joiner, CooccurrenceVectorizer(), PMISVDEmbedder(4)).fit(
        texts
    )
    assert joiner.phrases_
    assert_array_equal(WordVectors.load("w.npz").vectors, model[2].components_.T)

    Path("b.csv").write_text("\n".join(text.replace(" ", ",") for text in texts))
    assert run("train b.csv --baskets -o b.npz")[::2] == (0, "")
    embedder = PMISVDEmbedder(
        130, context="row", singular_value_power=0.5, subword_weight=0
    )
    make_pipeline(CooccurrenceVectorizer(), embedder).fit(texts)
    assert_array_equal(WordVectors.load("b.npz").vectors, embedder.components_.T)


def test_control_characters_in_words_are_escaped(run):
    WordVectors(["a", "b\x1b[0m\t\n"], [[1, 0], [1, 1]]).save("odd.npz")
    assert run("similar odd.npz a")[1] == "b\\x1b[0m\\t\\n\t0.707\n"
    run("plot odd.npz a -o map.svg")
    assert ElementTree.parse("map.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    ("name", "read"),
    [("r.npy", np.load), ("r.csv.gz", pd.read_csv), ("r.parquet", pd.read_parquet)],
)
def test_embed_gives_a_row_for_each_line_from_a_new_or_saved_model(
    run, texts, name, read, monkeypatch
):
    lines = ["", *texts, " ", "t0w111"]
    Path("lines.txt").write_text("\n".join(lines))
    expected = PMIVectorizer(4).fit_transform(lines)
    monkeypatch.setattr("sklearn_pmi._cli.inputs._BATCH_VALUES", 25600)
    for flags in ("--n-components 4 --save-model m.npz", "--model m.npz"):
        assert run(f"embed lines.txt -o {name} {flags}")[::2] == (0, "")
        assert_array_equal(np.asarray(read(name), np.float32), expected)
    assert (
        "n_components"
        in run(f"embed lines.txt -o {name} --model m.npz --n-components 5")[2]
    )


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ("id,text\n1,a b\n2,\n\n3,a\n", "--column text"),
        ("text\na b\n\na\n", "--column text"),
        ('{"text": "a b"}\n{"id": 2}\n{"text": "a"}\n', "--field text"),
        ('{"text": "a b"}\n{"text": null}\n\n{"text": "a"}\n', "--field text"),
    ],
)
@pytest.mark.filterwarnings("default:.*lack the field")
def test_embed_keeps_the_place_of_an_empty_record(run, content, flags):
    Path("records").write_text(content)
    _, _, err = run(f"embed records -o r.npy {flags}")
    assert ("1 of 3 records lack the field 'text'" in err) == ('"id"' in content)
    assert np.load("r.npy").any(axis=1).tolist() == [True, False, True]


def files_here():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "line",
    [
        "embed parts --column text -o parts/jan.csv",
        "embed parts --column text -o parts/new.csv",
        "embed parts --column text -o r.npy --save-model parts/m.npz",
        "train . -o parts/vectors.txt",
        "train - -o corpus.txt",
        "train corpus.txt -o alias.txt",
        "train corpus.txt --stop-words stop.txt -o stop.txt",
        "embed corpus.txt --vectors v.npz -o r.npy --save-model v.npz",
        "embed corpus.txt --align-to v.npz -o r.npy --save-model v.npz",
    ],
)
def test_no_output_is_an_input_now_or_in_the_next_run(run, monkeypatch, line):
    Path("parts").mkdir()
    Path("parts/jan.csv").write_text("text\nthe cat\n")
    Path("stop.txt").write_text("the\n")
    os.link("corpus.txt", "alias.txt")
    before = files_here()
    with open("corpus.txt", encoding="utf-8") as file:
        monkeypatch.setattr("sys.stdin", file)
        status, _, err = run(line)
    assert "is an input too" in err or "in a folder of the corpus" in err
    assert (status, files_here()) == (1, before)


@pytest.mark.parametrize("signal_name", [None, "SIGTERM"])
def test_a_model_and_its_rows_are_replaced_together(run, monkeypatch, signal_name):
    def stop(*_):
        if signal_name:
            signal.raise_signal(getattr(signal, signal_name))
        raise OSError(28, "No space left on device")

    line = "embed corpus.txt -o r.csv --save-model m.npz --n-components"
    run(f"{line} 4")
    before = files_here()
    monkeypatch.setattr("sklearn_pmi._io.row_files._csv_cell", stop)
    status, _, err = run(f"{line} 5")
    assert status == 143 if signal_name else "r.csv: No space" in err
    assert files_here() == before
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("embed t.csv --column empty -o w.npy --save-model w.npz", "under 'empty'"),
        ("train t.csv --column empty -o w.npz", "under 'empty'"),
        ("embed t.csv --column word --stop-words a,b -o w.npy", "error"),
        ("train t.csv --column word --baskets -o w.npz", "No basket has two items"),
        ("train t.csv --column id -o w.npz", "Every vector is zero"),
    ],
)
def test_a_model_of_nothing_is_not_saved(run, monkeypatch, line, message):
    Path("t.csv").write_text("id,empty,word\n1,,a\n2, ,b\n")
    zeros = SimpleNamespace(word_vectors_=WordVectors(["1", "2"], np.zeros((2, 3))))
    monkeypatch.setattr(PMISVDEmbedder, "fit", lambda *_: zeros)
    status, _, err = run(line)
    assert (status, message in err, list(Path().glob("w.*"))) == (1, True, [])


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_the_names_in_a_header_stay_text(tmp_path, suffix):
    names = ["t_a\r", "=1+1_0", " @x", "a;=1", 'b,"c"\t\n', "é"]
    write_rows(path := tmp_path / f"r{suffix}", names, [([()], np.ones((1, 6)))])
    table = pd.read_csv(path, sep="," if suffix == ".csv" else "\t")
    assert list(table) == ["t_a\r", "'=1+1_0", "' @x", "a;=1", 'b,"c"\t\n', "é"]
    assert table.shape == (1, 6)
    assert b'"a;=1"' in path.read_bytes()


@pytest.mark.parametrize("measure", ["pmi", "log_likelihood", "log_dice"])
def test_pairs_of_one_term_by_each_measure_equal_the_library(run, texts, measure):
    counts = CooccurrenceVectorizer().fit(texts).counts_
    expected = counts.top_pairs(3, term="t0w0", measure=measure)
    _, out, _ = run(f"pairs corpus.txt -n 3 --term T0W0 --measure {measure} --json")
    assert json.loads(out) == [{"words": [a, b], measure: x} for a, b, x in expected]
    assert len(expected) == 3


def test_a_pipe_gets_utf_8_whatever_the_code_page(run, monkeypatch):
    WordVectors(["a", "кот"], [[1, 0], [1, 1]]).save("odd.npz")
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setattr("sys.stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    run("similar odd.npz a")
    assert pipe.buffer.getvalue().startswith("кот\t".encode())


def test_a_missing_file_is_named_with_the_reason_of_the_system(run):
    with pytest.raises(FileNotFoundError) as caught:
        os.stat("missing.txt")
    line = f"sklearn-pmi: error: missing.txt: {caught.value.strerror}\n"
    assert run("train missing.txt -o w.npz") == (1, "", line)


def test_a_table_becomes_a_small_onnx_file(run, texts):
    words = np.random.default_rng(0).integers(10**5, size=(len(texts), 8)).tolist()
    texts = [f"{text} {some}" for text, some in zip(texts, words, strict=True)]
    pd.DataFrame({"title": texts}).to_csv("posts.csv", index=False)
    run("embed posts.csv --column title --n-components 64 -o r.npy --save-model m.npz")
    status, out, _ = run("compress m.npz --megabytes 0.2 -o small.npz --json")
    size = Path("small.npz").stat().st_size
    assert (status, json.loads(out)) == (0, {"bytes": size, "output": "small.npz"})
    assert size <= 200_000 < Path("m.npz").stat().st_size

    onnxruntime = pytest.importorskip("onnxruntime")  # the platform tests lack it
    assert run("export small.npz -o f.onnx")[1].startswith("Wrote f.onnx: 0.")
    (rows,) = onnxruntime.InferenceSession("f.onnx").run(None, {"text": texts})
    assert_allclose(rows, PMIVectorizer.load("small.npz").transform(texts), atol=1e-4)
    assert (rows * np.load("r.npy")).sum(axis=1).mean() > 0.95

    assert run("export m.npz --format model2vec -o static")[0] == 0
    assert json.loads(Path("static/config.json").read_bytes())["hidden_dim"] == 64


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compress m.npz -o m.npz", "is an input too"),
        ("compress m.npz -o s.npz.gz", ".npz"),
        ("compress m.npz -o s.npz --megabytes 0.001", "The smallest is"),
        ("compress m.npz -o s.npz --megabytes nan", "megabytes"),
        ("compress m.npz -o s.npz --megabytes 1e308", "megabytes"),
        ("compress m.npz -o s.onnx", "Name it .npz"),
        ("embed corpus.txt -o r.npy --save-model s.onnx", "Name it .npz"),
        ("compress v.npz -o s.npz", "v.npz"),
        ("export m.npz -o m.npz", "ends in .onnx"),
        ("export m.npz -o f.onnx --format model2vec", "name a folder"),
        pytest.param(
            "export m.npz -o f.onnx",
            "token_pattern",
            marks=pytest.mark.skipif(not find_spec("onnx"), reason="it needs onnx"),
        ),
        ("export corpus.txt -o f.onnx", "corpus.txt"),
    ],
)
def test_compress_and_export_say_what_is_wrong(run, texts, line, message):
    PMIVectorizer(8, token_pattern=r"\S+").fit(texts).save("m.npz")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, _, error = run(line)
    assert status == 1
    assert message in error
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
