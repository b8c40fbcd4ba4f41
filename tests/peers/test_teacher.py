"""The manual's recipe for a teacher, with a real one. Run by ``make test-peers``."""

import pytest
from manual import run_page


@pytest.mark.filterwarnings("ignore")
def test_a_distilled_model_serves_as_pretrained():
    names = run_page("pretrained.md")
    classifier = names["classifier"].fit(["refund", "track"], ["billing", "delivery"])
    assert classifier.pretrained.estimator is names["taught"]
    assert classifier.predict(["payment", "parcel"]).tolist() == ["billing", "delivery"]
