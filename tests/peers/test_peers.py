"""With the real libraries that take or give our models. Run by ``make test-peers``."""

import re
from pathlib import Path

import mlflow.sklearn
import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
import wordllama
from manual import run_page
from model2vec import StaticModel
from numpy.testing import assert_allclose, assert_array_equal
from sentence_transformers import SentenceTransformer
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from skrub import TableVectorizer

import sklearn_pmi
from sklearn_pmi import (
    CooccurrenceVectorizer,
    DocumentAverager,
    PhraseJoiner,
    PMISVDEmbedder,
    PMIVectorizer,
    TargetPMIVectorizer,
)
from sklearn_pmi.datasets import load_docstrings
from sklearn_pmi.export import to_model2vec

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore::FutureWarning"
)

PUBLIC = {f"sklearn_pmi.{name}" for name in sklearn_pmi.__all__}
CHAINS = [
    [PMIVectorizer(8, stop_words=["any1"])],
    [TargetPMIVectorizer(8, exact_weight=1)],
    [PhraseJoiner(), CooccurrenceVectorizer(), PMISVDEmbedder(8)],
    [CooccurrenceVectorizer(), PMISVDEmbedder(8, pooling=None), DocumentAverager()],
    [
        DocumentAverager(
            vectors={f"t{t}w{w}": [t, w] for t in range(4) for w in range(30)}
        )
    ],
    [PMIVectorizer(8, token_pattern=re.compile(r"\w+"), stop_words=ENGLISH_STOP_WORDS)],
    [TargetPMIVectorizer(8, cv=StratifiedKFold(3, shuffle=True, random_state=0))],
    [
        PhraseJoiner(token_pattern=re.compile(r"\w+"), stop_words=ENGLISH_STOP_WORDS),
        CooccurrenceVectorizer(stop_words=ENGLISH_STOP_WORDS),
        PMISVDEmbedder(8),
    ],
]


@pytest.mark.parametrize("chain", CHAINS)
def test_skops_asks_to_trust_only_public_names(chain, texts, topics):
    model = make_pipeline(*chain, LogisticRegression()).fit(texts, topics)
    stored = skops.io.dumps(model)
    names = skops.io.get_untrusted_types(data=stored)
    assert set(names) <= PUBLIC
    loaded = skops.io.loads(stored, trusted=names)
    assert_array_equal(loaded.predict_proba(texts), model.predict_proba(texts))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("chain", CHAINS[1:3])
def test_a_pipeline_goes_through_mlflow(chain, texts, topics, tmp_path):
    model = make_pipeline(*chain, LogisticRegression()).fit(texts, topics)
    options = {"skops_trusted_types": sorted(PUBLIC), "pip_requirements": []}
    mlflow.sklearn.save_model(
        model, tmp_path / "m", serialization_format="skops", **options
    )
    served = mlflow.pyfunc.load_model(str(tmp_path / "m"))
    assert_array_equal(
        served.predict(pd.DataFrame({"text": texts})), model.predict(texts)
    )


@pytest.mark.parametrize(
    "chain",
    [[PMIVectorizer(64, min_count=1)], [CooccurrenceVectorizer(), PMISVDEmbedder()]],
)
def test_both_libraries_serve_an_export(chain, tmp_path):
    texts = load_docstrings().data
    features = make_pipeline(*chain).fit(texts)
    to_model2vec(features, tmp_path)
    words = [
        word for word in features[-1].term_vectors_ if word.isascii() and word.isalpha()
    ]
    distinct = ["Solve a sparse system", " ".join(words[:2000])]
    for model in (
        StaticModel.from_pretrained(tmp_path),
        SentenceTransformer(str(tmp_path)),
    ):
        assert_allclose(model.encode(distinct), features.transform(distinct), atol=1e-3)
        cosines = (model.encode(texts[:300]) * features.transform(texts[:300])).sum(
            axis=1
        )
        assert cosines.mean() > 0.93


@pytest.mark.parametrize("kind", [PMIVectorizer, TargetPMIVectorizer])
@pytest.mark.parametrize("library", [pd, pl])
def test_skrub_takes_it_for_string_columns(kind, library, texts, topics):
    table = library.DataFrame({"title": [None, *texts[1:]], "size": range(240)})
    vectorizer = TableVectorizer(high_cardinality=kind(30))
    rows = vectorizer.fit_transform(table, topics)
    assert [name for name in rows.columns if "score" not in name] == [
        *(f"title_{i}" for i in range(30)),
        "size",
    ]
    assert_array_equal(
        np.asarray(vectorizer.transform(table))[:, :30], np.asarray(rows)[:, :30]
    )


@pytest.mark.parametrize("name", ["wordllama", "minilm"])
def test_pretrained_vectors_know_words_that_the_fit_never_saw(name):
    if name == "wordllama":
        folder = Path(wordllama.__file__).parent
        encode = wordllama.WordLlama.load(cache_dir=folder, disable_download=True).embed
    else:
        encode = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode
    vectorizer = PMIVectorizer(vectors=encode)
    rows = vectorizer.fit_transform(["physician", "lawyer", "teacher", "car"])
    # These share no piece with the fitted words, so only the vectors can help.
    found = vectorizer.transform(["doctor", "attorney", "instructor", "automobile"])
    assert (found @ rows.T).argmax(axis=1).tolist() == [0, 1, 2, 3]


@pytest.mark.filterwarnings("ignore")
def test_the_recipes_that_need_these_libraries_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The recipe for MLflow names a wheel, which the user builds beforehand.
    Path("wheels").mkdir()
    Path("wheels/sklearn_pmi-0-py3-none-any.whl").write_bytes(b"a wheel")
    names = run_page("shipping.md")
    wheel = Path("mlflow-model/requirements.txt").read_text("utf-8").split()[-1]
    assert Path("mlflow-model", wheel).read_bytes() == b"a wheel"
    assert {"served", "restored", "logged"} <= names.keys()


def test_a_real_transformer_teaches_what_the_text_cannot():
    kinds = [["cat", "dog", "horse", "rabbit"], ["bus", "truck", "tram", "car"]]
    frames = ["I saw a {}", "where is the {}", "that {} is old", "a big {} came by"]
    ends = ["today", "again", "last week", "at noon", "outside"]
    texts = [
        f"{frame.format(word)} {end}"
        for frame in frames
        for end in ends
        for word in [*kinds[0], *kinds[1]]
    ]
    teacher = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    plain = PMIVectorizer(32).fit(texts)
    taught = plain.distill(texts, teacher.encode(texts, convert_to_tensor=True))

    def lead(model):
        animals, vehicles = map(model.transform, kinds)
        within = np.triu(animals @ animals.T + vehicles @ vehicles.T, 1).sum() / 12
        return within - (animals @ vehicles.T).mean()

    assert lead(taught) > 0.1 + lead(plain)
