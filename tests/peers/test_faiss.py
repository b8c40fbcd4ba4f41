"""The guide to exploring, with the real Faiss. Run by ``make test-peers``."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from manual import run_page
from numpy.testing import assert_allclose


@pytest.mark.filterwarnings("ignore")
def test_the_graph_finds_what_an_exact_search_does(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    names = run_page("exploring.md")
    rows, queries = (
        names["features"].transform(names[x]) for x in ("texts", "queries")
    )
    best = np.sort(queries @ rows.T)[:, -1]
    assert_allclose(names["cosines"][:, 0], best, atol=1e-5)
    assert (tmp_path / "topics.png").stat().st_size > 10_000
