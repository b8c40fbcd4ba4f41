"""The manual's recipe for trees, with the real SHAP. Run by ``make test-peers``."""

import pytest
from manual import run_page
from numpy.testing import assert_allclose


@pytest.mark.filterwarnings("ignore")
def test_shap_finds_the_words_behind_gradient_boosting():
    names = run_page("explaining.md")
    billing = names["values"][0, :, "billing"]
    shares = zip(billing.data, billing.values, strict=True)
    leaders = sorted(shares, key=lambda share: -share[1])[:2]
    assert {word.strip() for word, _ in leaders} == {"invoice", "refund"}
    decision = names["boosted"].decision_function(["".join(billing.data)])[0, 0]
    assert_allclose(billing.base_values + billing.values.sum(), decision, atol=1e-6)
    assert "invoice" in names["shap"].plots.text(names["values"], display=False)
