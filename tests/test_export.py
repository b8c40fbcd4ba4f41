"""The exported files, read by the format's own libraries. tests/peers has the rest."""

import json

import pytest
import reference
from numpy.testing import assert_allclose
from safetensors.numpy import load_file
from sklearn.pipeline import make_pipeline
from tokenizers import Tokenizer

from sklearn_pmi import CooccurrenceVectorizer, PMISVDEmbedder, PMIVectorizer
from sklearn_pmi.export import to_model2vec

TEXTS = [
    "The ofﬁce of İnek: l'usine, col·legi & C++",
    "Don’t co\xadoperate, naïve B-52 😀",
    "हिन्दी भाषा ΟΔΟΣ snake_case 'quoted' 한국어",
    "The l'école, don't भाषा",
]


def served(folder, text):
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    if hasattr(tokenizer, "compile"):  # from version 1
        tokenizer = tokenizer.compile()
    ids = list(tokenizer.encode(text).ids)
    return reference.unit(
        load_file(folder / "model.safetensors")["embeddings"][ids].mean(0)
    )


@pytest.mark.parametrize(
    "features",
    [
        PMIVectorizer(4),
        PMIVectorizer(4, lowercase=False, stop_words=["of"]),
        make_pipeline(CooccurrenceVectorizer(), PMISVDEmbedder(4)),
    ],
)
def test_a_text_of_distinct_known_words_is_served_as_we_give_it(features, tmp_path):
    to_model2vec(features.fit(TEXTS), tmp_path / "new")
    for text in [
        "The ofﬁce of İnek: l'usine, col·legi &",
        "Don’t co\xadoperate, B-52 😀 жук",
        "हिन्दी ΟΔΟΣ snake_case 'quoted 한국어",
    ]:
        assert_allclose(
            served(tmp_path / "new", text), features.transform([text])[0], atol=1e-5
        )
    assert json.loads((tmp_path / "new/config.json").read_text())["max_length"] is None


def test_what_the_format_cannot_do_is_named(tmp_path):
    with pytest.warns(UserWarning, match="pairs of characters"):
        to_model2vec(PMIVectorizer(4).fit(["今天天气很好"]), tmp_path)
    for name, value in [("tokenizer", str.split), ("token_pattern", r"\S+")]:
        with pytest.raises(ValueError, match=name):
            to_model2vec(PMIVectorizer(4, **{name: value}).fit(TEXTS), tmp_path)
