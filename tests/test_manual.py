"""The examples that need files, run on made-up ones. The rest are doctests."""

import gzip
import json
import pkgutil
import re
import runpy
import shlex
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import onnxruntime
import pandas as pd
import pytest

import sklearn_pmi
from sklearn_pmi._cli import main

ROOT = Path(__file__).parents[1]
NAMED = (
    "elon musk tesla car mark zuckerberg facebook twitter images machine deep neural "
    "python bitcoin mars startup encryption"
)


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text("utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    rng, words = np.random.default_rng(0), NAMED.split() + [f"w{i}" for i in range(600)]
    starts = ["Ask HN: ", "Show HN: ", ""]
    titles = [starts[i % 3] + " ".join(rng.choice(words, 5)) for i in range(1500)]
    titles += ["Elon Musk"] * 10
    monkeypatch.chdir(tmp_path)
    topics = [title[:4].strip() if ":" in title else "other" for title in titles]
    posts = pd.DataFrame({"id": 1, "title": titles, "topic": topics})
    posts.to_csv("posts.csv", index=False)
    posts[:30].to_csv("later.csv", index=False)
    Path("train.txt").write_text(
        "\n".join("__label__" + posts.topic + " " + posts.title)
    )
    Path("posts.jsonl").write_text("\n".join(json.dumps({"title": t}) for t in titles))
    Path("corpus.txt.gz").write_bytes(gzip.compress("\n".join(titles).encode()))
    Path("ratings.tsv").write_text("elon\tmusk\t9\ncar\tmars\t1\ntesla\tcar\t7\n")
    Path("questions.txt").write_text(": names\nelon musk mark zuckerberg\n")
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_the_commands_of_the_manual_run(capsys):
    for line in "".join(blocks("command.md", "console")).splitlines():
        assert main(shlex.split(line.removeprefix("$ sklearn-pmi"))) == 0, line
        assert capsys.readouterr().out, line


def test_the_tutorial_and_its_script_give_the_same(monkeypatch, capsys):
    names = {}
    exec("".join(blocks("tutorial.md", "python")), names)
    explanation = capsys.readouterr().out
    assert "(intercept)" in explanation
    script, *arguments = blocks("tutorial.md", "console")[0].split()[2:]
    monkeypatch.setattr(sys, "argv", [script, *arguments])
    runpy.run_path(str(ROOT / script), run_name="__main__")

    printed = capsys.readouterr().out
    assert "elon musk" in printed
    assert " ".join(dict(names["vectors"].most_similar("twitter", topn=7))) in printed
    assert explanation in printed
    assert len(list(Path("results").glob("*.png"))) == 3
    titles = names["test"].tolist()
    for path in ("titles.onnx", "results/titles.onnx"):
        labels, _ = onnxruntime.InferenceSession(path).run(None, {"text": titles})
        assert np.mean(labels == names["small"].predict(titles)) > 0.99


def test_the_reference_lists_every_public_name():
    text = (ROOT / "docs/api.md").read_text("utf-8")
    listed = re.findall(r"auto(?:class|function):: (\w+)", text)
    assert sorted(listed) == sorted(sklearn_pmi.__all__)
    modules = {x.name for x in pkgutil.iter_modules(sklearn_pmi.__path__)}
    public = {name for name in modules if not name.startswith("_")}
    assert set(re.findall(r"automodule:: sklearn_pmi\.(\w+)", text)) == public


def test_every_link_between_pages_leads_to_a_heading():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        links = re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8"))
        for path, anchor in links:
            target = page.parent / (path or page.name)
            assert target.exists(), (page.name, path)
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
                anchors = [re.sub(r"[^\w -]", "", x).replace(" ", "-") for x in titles]
                assert anchor in anchors, (page.name, path, anchor)
