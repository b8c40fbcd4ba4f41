"""The subcommands that train a classifier, apply it and test it."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from sklearn.preprocessing import MultiLabelBinarizer

from .._io.corpus_files import Record
from .._io.row_files import Part, check_row_format, csv_lines, write_rows
from .._pmi_classifier import PMIClassifier
from .._runtime.checks import check_integer, check_real
from .._runtime.types import Array
from .._text.escape import printable
from . import inputs
from .inputs import Report, check_outputs, in_batches, read_corpus, wrote

_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
_MOST_NUMBERS = 20  # with fractions among them, that are still taken for classes
_NO_LABELS = (
    "No document has a label. Name their column or field with --label, or start each "
    "line with fastText's __label__NAME."
)


def train_classifier(options: Namespace) -> Report:
    """Learn to give texts their labels, and save the model."""
    inputs.check_model_name(options.output)
    check_outputs(options, options.output)
    model = inputs.configure(PMIClassifier(), options)
    records = list(read_corpus(options))
    documents = list(inputs.documents_to_learn(records, options))
    is_labelled = [record.labels is not None for record in records]
    model.fit(documents, _targets(records), sample_weight=is_labelled)
    model.save(options.output)
    return wrote(
        [options.output],
        "{classes:,} classes, from {documents:,} documents ({labelled:,} labelled)\n"
        "held-out accuracy {held_out_accuracy:.3f}",
        documents=len(records),
        labelled=sum(is_labelled),
        classes=len(model.classes_),
        held_out_accuracy=model.held_out_accuracy_,
    )


def predict(options: Namespace) -> Report:
    """Give each line, record or file its likeliest label, with the probability."""
    check_integer("-k", options.k, 1, None)
    check_real("--threshold", options.threshold, None, high=1)
    if options.output != "-":
        check_row_format(options.output, has_cells=True)
        check_outputs(options, options.output)
    elif options.json:
        raise ValueError("--json needs --output; without it, the predictions are CSV.")
    model, classes, has_several = _load(options)
    k, records = min(options.k or 1, len(classes)), read_corpus(options)
    endings = ["", *(f"_{place}" for place in range(2, k + 1))]
    names = [name + ending for ending in endings for name in ("label", "probability")]
    names = inputs.with_kept(names, options)

    def parts() -> Iterator[Part]:
        for batch in in_batches(records, len(classes), options):
            rows = model.predict_proba([record.document for record in batch])
            if has_several and not options.k:
                cells = [_all_likely(row, classes, options.threshold) for row in rows]
            else:
                cells = _likeliest(rows, classes, k, options.threshold or 0)
            cells = [[*x.kept, *y] for x, y in zip(batch, cells, strict=True)]
            yield cells, rows[:, :0]

    if options.output == "-":
        return None, csv_lines(names, parts())
    n_rows = write_rows(options.output, names, parts())
    return wrote([options.output], "{rows:,} rows", rows=n_rows)


def test(options: Namespace) -> Report:
    """Score a classifier on labelled texts, in all and for each class."""
    model, classes, has_several = _load(options)
    names = {_key(name): name for name in classes}
    missing: list[Any] = [None] if has_several else [None, []]
    labelled = (x for x in read_corpus(options) if x.labels not in missing)
    true: list[set[str]] = []
    found: list[set[str]] = []
    for batch in in_batches(labelled, len(classes), options):
        rows = model.predict_proba([record.document for record in batch])
        found += [set(classes[x > 0.5 if has_several else [x.argmax()]]) for x in rows]
        true += [{names.setdefault(_key(y), y) for y in x.labels or ()} for x in batch]
    if not any(true):
        raise ValueError(_NO_LABELS)
    scores = _scores_by_class(true, found)
    accuracy = sum(map(set.__eq__, true, found)) / len(true)
    macro_f1 = sum(score["f1"] for score in scores.values()) / len(scores)
    result = {"accuracy": accuracy, "macro_f1": macro_f1, "rows": len(true)}
    text = "precision {precision:.3f}\trecall {recall:.3f}\tF1 {f1:.3f}\trows {rows}"
    return result | {"classes": scores}, [
        f"accuracy {accuracy:.3f}\tmacro F1 {macro_f1:.3f}\trows {len(true)}",
        *(f"{printable(name)}\t{text.format(**x)}" for name, x in scores.items()),
    ]


def _key(label: str) -> str:
    """Make 1 and 1.0 one class: pandas writes 1.0 in a column that has a blank."""
    return re.sub(r"\A(-?\d+)\.0+\Z", r"\1", label)


def _targets(records: list[Record]) -> Any:
    """Give a label for each record or, if any has several, a column for each label."""
    seen = set(chain.from_iterable(record.labels or () for record in records))
    if not seen:
        raise ValueError(_NO_LABELS)
    shortest = {_key(label): label for label in sorted(seen, key=len, reverse=True)}
    are_many_numbers = len(seen) > _MOST_NUMBERS and all(map(_NUMBER.fullmatch, seen))
    if are_many_numbers and any("." in key for key in shortest):
        raise ValueError(
            f"The labels are {len(seen):,} numbers with fractions, as {max(seen)}. "
            "Group them into classes; if they are codes, put a letter before each."
        )
    names = {label: shortest[_key(label)] for label in seen}
    rows = [{names[label] for label in record.labels or ()} for record in records]
    if max(map(len, rows)) == 1:
        return [min(row, default=None) for row in rows]
    binarizer = MultiLabelBinarizer(sparse_output=True)
    columns = binarizer.fit_transform(rows)
    columns.columns = binarizer.classes_  # which name the labels, as a data frame's do
    return columns


def _load(options: Namespace) -> tuple[PMIClassifier, Array, bool]:
    """Give a model, the names of its classes, and whether a text may have several."""
    model = inputs.load_model(options.model).set_params(n_jobs=options.n_jobs)
    if not isinstance(model, PMIClassifier):
        raise ValueError(
            f"{options.model} gives features, and no labels. Give it to embed --model, "
            "or make a classifier with train-classifier."
        )
    scores = model._scores
    return model, np.array(scores.labels, object), scores.target_type == "multilabel"


def _likeliest(rows: Array, classes: Array, k: int, threshold: float) -> list[Any]:
    """Give k pairs of label and probability. An improbable label is left out."""
    best = np.argsort(-rows, kind="stable")[:, :k]
    probabilities = np.take_along_axis(rows, best, axis=1)
    labels = classes[best]
    labels[probabilities < threshold] = None
    pairs = map(zip, labels, probabilities.astype(np.float32))
    return [list(chain.from_iterable(row)) for row in pairs]


def _all_likely(row: Array, classes: Array, threshold: float | None) -> list[str]:
    """Give the labels that apply, and their probabilities, separated by spaces."""
    found = np.flatnonzero(row > 0.5 if threshold is None else row >= threshold)
    found = found[np.argsort(-row[found], kind="stable")]
    return [" ".join(classes[found]), " ".join(map("{:.6g}".format, row[found]))]


def _scores_by_class(true: list[set[str]], found: list[set[str]]) -> dict[str, Any]:
    right = map(set.intersection, true, found)
    n_true, n_found, n_right = (Counter(chain(*x)) for x in (true, found, right))
    return {
        name: {
            "precision": n_right[name] / (n_found[name] or 1),
            "recall": n_right[name] / (n_true[name] or 1),
            "f1": 2 * n_right[name] / (n_true[name] + n_found[name]),
            "rows": n_true[name],
        }
        for name in sorted(n_true | n_found)
    }
