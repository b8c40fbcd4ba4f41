"""The commands train-classifier, predict and test, and --keep."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from sklearn_pmi import PMIClassifier, PMIVectorizer
from sklearn_pmi._cli import main

NAMES = ["007", "7", "=SUM(1)", "NA"]
FIT = "train-classifier --n-components 8 -o new.npz"


@pytest.fixture(scope="module")
def labels(topics):
    return [NAMES[topic % 4] for topic in topics]


@pytest.fixture(scope="module")
def classifier(texts, labels):
    return PMIClassifier(8).fit(texts, labels)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, classifier):
    """Run a command beside a saved classifier, and give its output or its error."""

    def run(line, status=0):
        found = main(line.split())
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else out

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sklearn_pmi._cli.inputs._BATCH_VALUES", 256 * 7)
    classifier.save("m.npz")
    return run


def write(path, **columns):
    table = pd.DataFrame(columns)
    if path.endswith(".jsonl"):
        table.to_json(path, orient="records", lines=True)
    else:
        (table.to_csv if path.endswith(".csv") else table.to_parquet)(path, index=False)
    return f"{path} {'--field' if path.endswith('.jsonl') else '--column'} text"


def write_lines(texts, labels):
    starts = ["".join(f"__label__{x} " for x in row) for row in labels]
    Path("t.txt").write_text("\n".join(map(str.__add__, starts, texts)))
    return "t.txt"


def read(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("path", ["t.csv", "t.jsonl", "t.parquet", "t.txt"])
def test_training_equals_the_library_and_a_blank_label_is_missing(
    run, texts, labels, path
):
    y = [label if i % 3 else None for i, label in enumerate(labels)]
    if path == "t.txt":
        corpus = write_lines(texts, [filter(None, [label]) for label in y])
    else:
        topics = [" ", *y[1:]]
        corpus = write(path, topic=topics, text=texts) + " --label topic"
    out = run(f"{FIT} {corpus}")
    expected, found = PMIClassifier(8).fit(texts, y), PMIClassifier.load("new.npz")
    assert found.classes_.tolist() == NAMES
    assert_array_equal(found.predict_proba(texts), expected.predict_proba(texts))
    assert "240 documents (160 labelled)" in out
    assert out.endswith(f"held-out accuracy {expected.held_out_accuracy_:.3f}\n")


def test_one_and_one_point_zero_are_one_class(run, texts, topics):
    y = [f"{topic % 2}{'.0' * (i < 100)}" for i, topic in enumerate(topics)]
    run(f"{FIT} {write('t.csv', text=texts, y=y)} --label y")
    assert PMIClassifier.load("new.npz").classes_.tolist() == ["0", "1"]
    result = json.loads(run("test new.npz t.csv --column text --label y --json"))
    assert (list(result["classes"]), result["accuracy"] > 0.9) == (["0", "1"], True)


@pytest.mark.parametrize("path", ["t.csv", "t.jsonl", "t.parquet"])
def test_each_record_keeps_its_cells_and_gets_its_prediction(
    run, classifier, texts, path
):
    plain = ["007", "-5", "+1.5e-3", "-1,5", "", " a", 'a,"b"\r\nc', "NA", "é"]
    formulas = ["=1+1", "-1+1", "+A1", "@a", "\t=1"]
    new = ["", *texts[:13]]
    corpus = write(path, id=plain + formulas, text=new, label="old")
    out = run(f"predict m.npz {corpus} --keep id --keep label")
    assert run(f"predict m.npz {corpus} --keep id --keep label -o p.csv")
    assert Path("p.csv").read_bytes().decode() == out
    rows = read(out)
    assert list(rows[0]) == ["id", "kept_label", "label", "probability"]
    assert [row["id"] for row in rows] == plain + [f"'{x}" for x in formulas]
    expected = [x.replace("=", "'=") for x in classifier.predict(new)]
    assert [row["label"] for row in rows] == expected
    found = [float(row["probability"]) for row in rows]
    assert_allclose(found, classifier.predict_proba(new).max(axis=1), rtol=1e-5)


def test_parquet_keeps_the_types_of_parquet_and_escapes_nothing(run, classifier, texts):
    ids = pd.array([None] * 8 + [2**60 + 1] * 232, "Int64")
    corpus = write("t.parquet", id=ids, text=texts)
    run(f"predict m.npz {corpus} --keep id -o p.parquet")
    table = pd.read_parquet("p.parquet", dtype_backend="numpy_nullable")
    assert table.id.array.equals(ids)
    assert table.label.tolist() == classifier.predict(texts).tolist()
    assert table.probability.dtype == "Float32"


def test_a_kept_list_is_json_and_no_record_gives_only_the_names(run):
    Path("t.jsonl").write_text('{"text": "a", "id": ["\\u00e9", null]}\n')
    [row] = read(run("predict m.npz t.jsonl --field text --keep id"))
    assert row["id"] == '["é", null]'
    Path("t.csv").write_text("id,text\n")
    run("predict m.npz t.csv --column text --keep id -o p.parquet")
    assert pd.read_parquet("p.parquet").shape == (0, 3)


def test_the_likeliest_labels_are_blank_under_the_threshold(
    run, classifier, texts, monkeypatch
):
    new = [*texts[:9], "qzx vjk"]
    stdin = io.TextIOWrapper(io.BytesIO("\n".join(new).encode()))
    monkeypatch.setattr("sys.stdin", stdin)
    rows = read(run("predict m.npz - -k 9 --threshold 0.5"))
    assert list(rows[0])[-2:] == ["label_4", "probability_4"]
    found = np.array([list(row.values())[1::2] for row in rows], float)
    assert_allclose(found, -np.sort(-classifier.predict_proba(new)), rtol=1e-5)
    names = np.array([list(row.values())[::2] for row in rows])
    assert_array_equal(names != "", found >= 0.5)
    assert (names[0, 0], names[-1, 0]) == (classifier.predict(new)[0], "")


def test_the_scores_equal_scikit_learns(run, classifier, texts, labels):
    y = ["", "new", *labels[:50], *labels[52:]]
    line = f"test m.npz {write('t.csv', text=texts, y=y)} --label y"
    pair = y[1:], classifier.predict(texts[1:])
    accuracy, f1 = accuracy_score(*pair), f1_score(*pair, average="macro")
    first, *others = run(line).splitlines()
    assert first == f"accuracy {accuracy:.3f}\tmacro F1 {f1:.3f}\trows 239"
    assert [other.split("\t")[0] for other in others] == [*NAMES, "new"]
    classes = json.loads(run(f"{line} --json"))["classes"].values()
    expected = precision_recall_fscore_support(*pair, average=None, zero_division=0)
    assert_allclose([list(x.values()) for x in classes], np.transpose(expected))


def test_a_text_may_have_several_labels(run, texts, topics):
    y = [[f"t{topic}"] if topic % 2 else [f"t{topic}", "even"] for topic in topics]
    for corpus in (
        write("t.jsonl", text=texts, y=[None, *y[1:]]) + " --label y",
        write_lines(texts, [[], *y[1:]]),
    ):
        assert "(239 labelled)" in run(f"{FIT} {corpus}")
        assert json.loads(run(f"test new.npz {corpus} --json"))["accuracy"] > 0.9
    model = PMIClassifier.load("new.npz")
    names = np.unique(np.concatenate(y))
    columns = [np.isin(names, row) for row in y]
    library = PMIClassifier(8).fit(texts, columns, sample_weight=np.arange(240) > 0)
    assert_allclose(model.predict_proba(texts), library.predict_proba(texts), atol=1e-6)
    new = [*texts, "qzx vjk", ""]
    rows = read(run(f"predict new.npz {write('n.csv', id=1, text=new)}"))
    expected = [names[row > 0].tolist() for row in model.predict(new)]
    assert [sorted(row["label"].split()) for row in rows] == expected
    assert expected[-2:] == [[], []]


def test_embed_keeps_columns_beside_their_rows(run, texts):
    new, ids = ["", *texts], [f"{i:03}" for i in range(241)]
    corpus = write("t.csv", id=ids, text=new)
    for flags in ("--n-components 4 --save-model e.npz", "--model e.npz"):
        run(f"embed {corpus} --keep id -o r.csv {flags}")
        table = pd.read_csv("r.csv", dtype={"id": str})
        assert table.pop("id").tolist() == ids
        assert_allclose(table, PMIVectorizer.load("e.npz").transform(new), atol=1e-6)
    assert "gives features" in run(f"predict e.npz {corpus}", 1)


def test_a_classifier_is_exported(run, classifier, texts):
    onnxruntime = pytest.importorskip("onnxruntime")  # the platform tests lack it
    run("export m.npz -o m.onnx")
    labels, _ = onnxruntime.InferenceSession("m.onnx").run(None, {"text": texts})
    assert labels.tolist() == classifier.predict(texts).tolist()


def test_a_classifier_is_compressed_and_queried(run, classifier):
    run("compress m.npz -o small.npz")
    assert PMIClassifier.load("small.npz").classes_.tolist() == NAMES
    nearest, _ = classifier.term_vectors_.most_similar("t0w0")[0]
    assert run("similar m.npz t0w0").split()[0] == nearest


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} t.csv --column text", "--label"),
        (f"{FIT} t.csv --label price", "without --column"),
        (f"{FIT} t.csv --column text --label price", "numbers with fractions"),
        (f"{FIT} t.csv --column text --label one", "one class"),
        (f"{FIT} t.csv --column text --label one -o m.onnx", "Name it .npz"),
        ("test m.npz t.csv --column text", "--label"),
        ("predict m.npz t.csv --column text -o p.npy", ".csv"),
        ("predict m.npz t.csv --column text -o t.csv", "an input too"),
        ("predict m.npz t.csv --column text --threshold 50", "--threshold"),
        ("predict m.npz t.csv --column text -k 0", "-k"),
        ("predict m.npz t.csv --column text --json", "--output"),
        ("predict m.npz t.csv --column text --keep id -o p.csv", "no column"),
        ("predict m.npz t.csv bad.csv --column text -o p.csv", "bad.csv, line 3"),
        ("embed t.csv --column text --keep price -o r.npy", ".csv"),
        ("embed t.csv --column text --model m.npz -o p.csv", "predict"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(run, texts, line, message):
    write("t.csv", text=texts, price=np.arange(240) / 4, one="a")
    Path("bad.csv").write_text("id,text\n1,a\n2,b,c\n")
    Path("p.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(line, 1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
